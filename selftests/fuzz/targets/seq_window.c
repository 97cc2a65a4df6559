// SPDX-License-Identifier: GPL-2.0
/* Steps between sequence numbers, judged by the sequence window and by a plain list */
#include "core/seq_window.h"
#include "fuzz.h"

#define WINDOW 128
#define STEPS_MAX 200
/* So that the wire's numbers soon wrap */
#define FIRST (U32_MAX - 100)

struct model {
	s64 seen[STEPS_MAX];
	u32 count;
	s64 lowest;
	s64 highest;
};

static enum sgen_order judge(const struct model *model, s64 position)
{
	u32 i;

	if (!model->count || position > model->highest)
		return SGEN_IN_ORDER;
	if (model->highest - position >= WINDOW)
		return SGEN_LATE;
	for (i = 0; i < model->count; i++)
		if (model->seen[i] == position)
			return SGEN_DUPLICATE;
	return SGEN_REORDERED;
}

static void enter(struct model *model, s64 position)
{
	model->highest = model->count ? max(model->highest, position) : position;
	model->lowest = min(model->lowest, position);
	model->seen[model->count++] = position;
}

static void fuzz_seq_window(char *input, size_t len)
{
	struct sgen_seq_window window;
	struct model model = {};
	enum sgen_order order;
	u64 seen[WINDOW / 64];
	s64 position;
	u32 steps;

	sgen_seq_window_init(&window, FIRST, seen, WINDOW);
	for (steps = 0; input && steps < STEPS_MAX; steps++) {
		/* From the highest so far.  A step of half of all numbers has no direction. */
		position = model.highest + strtoll(strsep(&input, " "), NULL, 10) % (U32_MAX / 2);
		order = sgen_seq_window_judge(&window, FIRST + position);
		expect(order == judge(&model, position));
		if (order != SGEN_IN_ORDER && order != SGEN_REORDERED)
			continue;
		sgen_seq_window_enter(&window, FIRST + position);
		enter(&model, position);
		expect(window.received == model.count);
		expect((s64)(window.received + sgen_seq_window_lost(&window)) ==
		       model.highest - model.lowest + 1);
	}
}

TARGET(seq_window)
