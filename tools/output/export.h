/* SPDX-License-Identifier: GPL-2.0 */
/* Results for spreadsheets and test harnesses */
#ifndef SGEN_OUTPUT_EXPORT_H
#define SGEN_OUTPUT_EXPORT_H

#include <jansson.h>

void print_csv(const json_t *runs);
void print_ktap(const json_t *document, int status);

#endif
