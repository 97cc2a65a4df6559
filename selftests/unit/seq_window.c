// SPDX-License-Identifier: GPL-2.0
#include "unit.h"

#define WINDOW 256
#define POSITIONS 20000

static u64 seen[WINDOW / 64];

static enum sgen_order arrive(struct sgen_seq_window *window, u64 sequence)
{
	enum sgen_order order = sgen_seq_window_judge(window, sequence);

	if (order == SGEN_IN_ORDER || order == SGEN_REORDERED)
		sgen_seq_window_enter(window, sequence);
	return order;
}

/* The model is a flag for every position, with no ring and no wrap. */
static void compare_with_a_model(u64 first)
{
	bool *arrived = calloc(POSITIONS, sizeof(*arrived));
	enum sgen_order expected;
	struct sgen_seq_window window;
	s64 next = 0, received = 0;

	sgen_seq_window_init(&window, first, seen, WINDOW);
	while (next < POSITIONS - 4 * WINDOW) {
		s64 reach = random_below(50) ? 4 : 3 * WINDOW;
		s64 position = max_t(s64, 0, next - reach + (s64)random_below(2 * reach));

		if (position >= next)
			expected = SGEN_IN_ORDER;
		else if (next - position > WINDOW)
			expected = SGEN_LATE;
		else
			expected = arrived[position] ? SGEN_DUPLICATE : SGEN_REORDERED;
		assert_int_equal(arrive(&window, first + position), expected);
		if (expected == SGEN_IN_ORDER || expected == SGEN_REORDERED) {
			arrived[position] = true;
			received++;
			next = max(next, position + 1);
		}
		assert_int_equal(sgen_seq_window_lost(&window), next - received);
	}
	free(arrived);
}

static void agrees_with_a_model(void **state)
{
	int round;

	for (round = 0; round < 50; round++) {
		compare_with_a_model(1);
		compare_with_a_model(U32_MAX - random_below(POSITIONS));
	}
}

static void counts_past_32_bits(void **state)
{
	struct sgen_seq_window window;
	u64 sequence;

	sgen_seq_window_init(&window, 1, seen, WINDOW);
	for (sequence = 1; sequence <= 10 * BIT_ULL(32) + 1; sequence += BIT_ULL(30))
		assert_int_equal(arrive(&window, sequence), SGEN_IN_ORDER);
	assert_int_equal(sgen_seq_window_lost(&window), 10 * BIT_ULL(32) - 40);
}

static void a_sender_may_begin_earlier_than_expected(void **state)
{
	struct sgen_seq_window window;

	sgen_seq_window_init(&window, 1000, seen, WINDOW);
	assert_int_equal(arrive(&window, 2), SGEN_IN_ORDER);
	assert_int_equal(sgen_seq_window_lost(&window), 0);
	assert_int_equal(arrive(&window, 0), SGEN_REORDERED);
	assert_int_equal(sgen_seq_window_lost(&window), 1);
}

static const struct CMUnitTest tests[] = {
	TEST(agrees_with_a_model),
	TEST(counts_past_32_bits),
	TEST(a_sender_may_begin_earlier_than_expected),
};

GROUP(seq_window)
