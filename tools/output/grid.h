/* SPDX-License-Identifier: GPL-2.0 */
/* Text in columns that are as wide as they need to be.  A grid is a JSON list of rows. */
#ifndef SGEN_OUTPUT_GRID_H
#define SGEN_OUTPUT_GRID_H

#include <jansson.h>

#include "lib/human.h"

/* The first row is the heading.  Returns the new row. */
json_t *grid_row(json_t *grid);
/* A cell of names is set to the left, and one of figures to the right. */
void grid_name(json_t *row, const char *text);
void grid_figure(json_t *row, const char *text);
/* Leaves out columns that have only a heading, and uses @grid up. */
void grid_print(json_t *grid);

#endif
