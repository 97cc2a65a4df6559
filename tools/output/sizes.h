/* SPDX-License-Identifier: GPL-2.0 */
/* Prints what became of each size, and of checksums that were wrong on purpose */
#ifndef SGEN_OUTPUT_SIZES_H
#define SGEN_OUTPUT_SIZES_H

#include "model/run.h"

void print_losses_by_size(const struct size_loss_list *losses);
void print_bad_checksums(const struct direction *direction);

#endif
