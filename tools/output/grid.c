// SPDX-License-Identifier: GPL-2.0
#include "grid.h"
#include "lib/os.h"
#include "model/json.h"

#define GUTTER 2

json_t *grid_row(json_t *grid)
{
	json_t *row = json_array();

	json_array_append_new(grid, row);
	return row;
}

/* In characters, of which only the first byte counts */
static size_t width_of(const json_t *cell)
{
	const char *c;
	size_t width = 0;

	for (c = word(cell, "text"); *c; c++)
		width += (*c & 0xc0) != 0x80;
	return width;
}

static void add_cell(json_t *row, const char *text, bool left)
{
	json_array_append_new(row, json_pack("{s:o, s:b}", "text",
					     text_to_json(human_name(text).text), "left", left));
}

void grid_name(json_t *row, const char *text)
{
	add_cell(row, text, true);
}

void grid_figure(json_t *row, const char *text)
{
	add_cell(row, text, false);
}

/* Spaces are owed until something follows them, so that no line ends in any. */
static void print_row(const json_t *row, const size_t *widths)
{
	int owed = 0;
	json_t *cell;
	size_t i;

	json_array_foreach(row, i, cell) {
		bool left = json_is_true(json_object_get(cell, "left"));
		int padding = widths[i] - width_of(cell);

		if (!widths[i])
			continue;
		owed += GUTTER + (left ? 0 : padding);
		if (width_of(cell)) {
			printf("%*s%s", owed, "", word(cell, "text"));
			owed = 0;
		}
		owed += left ? padding : 0;
	}
	putchar('\n');
}

void grid_print(json_t *grid)
{
	const json_t *heading = json_array_get(grid, 0);
	size_t *widths = allocate(json_array_size(heading) * sizeof(*widths));
	size_t column, i;
	json_t *row;

	for (column = 0; column < json_array_size(heading); column++) {
		for (i = 1; i < json_array_size(grid); i++)
			widths[column] = max(widths[column],
					     width_of(json_array_get(json_array_get(grid, i),
								     column)));
		if (widths[column])
			widths[column] = max(widths[column],
					     width_of(json_array_get(heading, column)));
	}
	json_array_foreach(grid, i, row)
		print_row(row, widths);
	free(widths);
	json_decref(grid);
}
