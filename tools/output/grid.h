/* SPDX-License-Identifier: GPL-2.0 */
/* Text in columns that are as wide as they need to be */
#ifndef SGEN_OUTPUT_GRID_H
#define SGEN_OUTPUT_GRID_H

#include "lib/human.h"

/* It begins zeroed, and is filled row by row.  The first row is the heading. */
struct grid {
	struct grid_cell *cells;
	size_t count;
	size_t columns;
};

/* A name is set to the left, and a number to the right. */
void grid_name(struct grid *grid, const char *text);
void grid_number(struct grid *grid, const char *text);

/* Each row from here on has as many cells as there are now. */
static inline void grid_end_heading(struct grid *grid)
{
	grid->columns = grid->count;
}

/* This leaves out the columns that have only a heading, and frees @grid. */
void grid_print(struct grid *grid);

#endif
