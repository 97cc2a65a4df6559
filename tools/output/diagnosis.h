/* SPDX-License-Identifier: GPL-2.0 */
/* Facts, the ceiling, losses and the verdict, for people */
#ifndef SGEN_OUTPUT_DIAGNOSIS_H
#define SGEN_OUTPUT_DIAGNOSIS_H

#include <jansson.h>

/* All of them, as far as the direction has them */
void print_findings(const json_t *direction);

#endif
