/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SGEN_CONFIGFS_H
#define SGEN_CONFIGFS_H

int sgen_configfs_init(void);
void sgen_configfs_exit(void);

#endif
