// SPDX-License-Identifier: GPL-2.0
#include "grid.h"
#include "lib/os.h"
#include "model/codec.h"

#define GUTTER 2

struct grid_cell {
	struct text text;
	int width; /* in characters */
	bool left;
};

static void add_cell(struct grid *grid, const char *text, bool left)
{
	struct grid_cell cell = { text_mended(human_name(text).text), .left = left };

	for (text = cell.text.chars; *text; text++)
		cell.width += (*text & 0xc0) != 0x80;
	grid->cells = make_room(grid->cells, grid->count, sizeof(cell));
	grid->cells[grid->count++] = cell;
}

void grid_name(struct grid *grid, const char *text)
{
	add_cell(grid, text, true);
}

void grid_number(struct grid *grid, const char *text)
{
	add_cell(grid, text, false);
}

/* Spaces are owed until something follows them, so that no line ends in any. */
static void print_row(const struct grid_cell *cell, const int *widths, size_t columns)
{
	int owed = 0;
	size_t i;

	for (i = 0; i < columns; i++, cell++) {
		int padding = widths[i] - cell->width;

		if (!widths[i])
			continue;
		owed += GUTTER + (cell->left ? 0 : padding);
		if (cell->width) {
			printf("%*s%s", owed, "", cell->text.chars);
			owed = 0;
		}
		owed += cell->left ? padding : 0;
	}
	putchar('\n');
}

void grid_print(struct grid *grid)
{
	int *widths = allocate(grid->columns * sizeof(*widths));
	size_t columns = grid->columns, i;

	for (i = columns; i < grid->count; i++)
		widths[i % columns] = max(widths[i % columns], grid->cells[i].width);
	for (i = 0; i < columns; i++)
		if (widths[i])
			widths[i] = max(widths[i], grid->cells[i].width);
	for (i = 0; i < grid->count; i += columns)
		print_row(&grid->cells[i], widths, columns);
	for (i = 0; i < grid->count; i++)
		text_free(&grid->cells[i].text);
	free(grid->cells);
	free(widths);
}
