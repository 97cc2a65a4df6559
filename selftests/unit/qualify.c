// SPDX-License-Identifier: GPL-2.0
/* What qualify takes for a complaint, and how it shrinks a sequence */
#include "analysis/qualification.h"
#include "lib/human.h"
#include "unit.h"

static bool complains(int level, const char *text)
{
	const struct log_line line = { true, integer_of(level), .text = { (char *)text } };

	return is_complaint(&line, "eth1", "ice");
}

static void only_trouble_is_a_complaint(void **state)
{
	assert_true(complains(4, "WARNING: CPU: 1 PID: 9 at net/core/dev.c:1 f+0x1/0x2"));
	assert_true(complains(2, "mlx5_core eth7: NETDEV WATCHDOG: CPU: 0: transmit queue 3"));
	assert_true(complains(3, "DMAR: [DMA Read NO_PASID] Request device [3b:00.0] fault addr"));
	assert_true(complains(6, "ice 0000:3b:00.0 eth1: tx_timeout: VSI_num: 6, Q 2"));
	assert_true(complains(4, "eth1: Detected Hardware Unit Hang:"));
	assert_true(complains(3, "ice 0000:3b:00.0: Failed to set LAN Tx queue context"));

	assert_false(complains(6, "ice 0000:3b:00.0 eth1: NIC Link is Down"));
	assert_false(complains(6, "eth1: changing MTU from 1500 to 9000"));
	assert_false(complains(3, "usb 1-1: device descriptor read/64, error -71"));
	assert_false(complains(3, "eth12: Detected Hardware Unit Hang:"));
}

struct culprit {
	const char *first; /* The failure takes this step, and then the last. */
	int trials;
	int patience;
};

static int fails(const struct text_list *steps, void *context)
{
	struct culprit *culprit = context;
	const struct text *step;

	if (++culprit->trials > culprit->patience)
		return -1;
	assert_string_equal(steps->items[steps->count - 1].chars, "last");
	for_each_item(step, steps)
		if (text_is(*step, culprit->first))
			return 1;
	return 0;
}

static struct text_list sequence(unsigned int count)
{
	struct text_list steps = {};
	unsigned int i;

	for (i = 1; i < count; i++)
		text_set(text_list_append(&steps), human_format("%u", i).text);
	text_set(text_list_append(&steps), "last");
	return steps;
}

static void only_the_needed_steps_are_left(void **state)
{
	unsigned int count, place;

	for (count = 1; count < 40; count++) {
		for (place = 0; place < count; place++) {
			struct text_list steps = sequence(count);
			struct human needed = human_name(steps.items[place].chars);
			struct culprit culprit = { needed.text, .patience = 20 };

			assert_true(shrink_sequence(&steps, fails, &culprit));
			assert_int_equal(steps.count, place + 1 < count ? 2 : 1);
			assert_string_equal(steps.items[0].chars, needed.text);
			text_list_free(&steps);
		}
	}
}

static void a_failure_that_does_not_return_is_left_whole(void **state)
{
	struct culprit never = { "absent", .patience = 100 }, hasty = { "3", .patience = 0 };
	struct text_list steps = sequence(9);

	assert_false(shrink_sequence(&steps, fails, &never));
	assert_false(shrink_sequence(&steps, fails, &hasty));
	assert_int_equal(hasty.trials, 1);
	assert_int_equal(steps.count, 9);
	text_list_free(&steps);
}

static const struct CMUnitTest tests[] = {
	TEST(only_trouble_is_a_complaint),
	TEST(only_the_needed_steps_are_left),
	TEST(a_failure_that_does_not_return_is_left_whole),
};

GROUP(qualify)
