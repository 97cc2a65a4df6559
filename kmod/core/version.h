/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SGEN_CORE_VERSION_H
#define SGEN_CORE_VERSION_H

#define SGEN_VERSION "0.1"

#endif
