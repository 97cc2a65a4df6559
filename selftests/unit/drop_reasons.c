// SPDX-License-Identifier: GPL-2.0
#include "fixture.h"

/* 10,000 datagrams at the rate that was asked for, with both ends traced */
static void start(json_int_t lost, bool before_nic)
{
	fixture_start("protocol=udp size=1000 rate=8M", 1e9, 8e6);
	fixture_lose(lost, before_nic);
	fixture_set("sender.facts.drop_reasons", "{}");
	fixture_set("receiver.facts.drop_reasons", "{}");
}

static const struct direction *assert_limit(const char *cause, const char *evidence,
					    const char *advice)
{
	const struct direction *direction = fixture_judge();
	const struct bottleneck *found = &direction->bottleneck;

	if (!text_is(found->cause, cause) || !strstr(text_of(found->evidence), evidence) ||
	    !strstr(text_of(found->advice), advice))
		fail_msg("wanted %s (%s; %s), got %s: %s; %s", cause, evidence, advice,
			 text_of(found->cause), text_of(found->evidence), text_of(found->advice));
	return direction;
}

static void a_filter_is_the_cause(void **state)
{
	const struct direction *direction;

	start(1000, false);
	fixture_set("receiver.facts.drop_reasons", "{'NETFILTER_DROP': 990, 'UDP_CSUM': 10}");
	direction = assert_limit("filter", "990 dropped as NETFILTER_DROP at the receiver", "nft");
	assert_int_equal(direction->drops.receiver_stack.value, 1000);
	assert_int_equal(direction->drops.unattributed.value, 0);
	assert_string_equal(text_of(direction->drop_reason.name), "NETFILTER_DROP");
	assert_int_equal(direction->drop_reason.packets.value, 990);
}

static void a_little_loss_is_mentioned(void **state)
{
	start(100, false);
	assert_limit("requested-rate", "100 datagrams were lost (1%)", "");
	fixture_set("receiver.facts.drop_reasons", "{'NETFILTER_DROP': 100}");
	assert_limit("requested-rate", "100 dropped as NETFILTER_DROP at the receiver", "nft");
}

static void a_filter_that_drops_little_is_not_blamed(void **state)
{
	const struct direction *direction;

	start(1000, true);
	fixture_set("receiver.facts.drop_reasons", "{'NETFILTER_DROP': 10}");
	fixture_set("receiver.facts.other_drop_reasons", "{'NETFILTER_DROP': 5000}");
	direction = assert_limit("loss", "10 dropped as NETFILTER_DROP", "--observe");
	assert_int_equal(direction->drops.receiver_stack.value, 10);
	assert_int_equal(direction->drops.network.value, 990);
}

static void copies_are_no_loss(void **state)
{
	const struct direction *direction;

	start(1000, true);
	fixture_set("receiver.facts.drop_reasons", "{'PACKET_SOCK_ERROR': 4000}");
	direction = fixture_judge();
	assert_false(direction->drop_reason.present);
	assert_int_equal(direction->drops.network.value, 1000);
}

static void refused_sends_are_no_loss(void **state)
{
	const struct direction *direction;

	start(1000, true);
	fixture_set("sender.refused_sends", "3000");
	fixture_set("sender.facts.drop_reasons", "{'NETFILTER_DROP': 3000}");
	direction = assert_limit("loss", "", "");
	assert_int_equal(direction->drops.sender_stack.value, 0);
}

/* The cause may rest on the sample, but no count is made up from it. */
static void a_sample_is_not_a_count(void **state)
{
	const struct direction *direction;

	start(5000, false);
	fixture_set("receiver.facts.drop_reasons", "{'XFRM_POLICY': 50}");
	fixture_set("receiver.facts.drop_reasons_span_ns", "100000000");
	direction = assert_limit("filter", "at least 50 dropped as XFRM_POLICY", "xfrm");
	assert_int_equal(direction->drops.receiver_stack.value, 50);
	assert_int_equal(direction->drops.unattributed.value, 4950);
	assert_true(direction->drop_reason.sampled.value);
}

static void what_was_not_traced_is_absent(void **state)
{
	start(1000, false);
	fixture_remove("receiver.facts.drop_reasons");
	assert_false(fixture_judge()->drops.receiver_stack.present);
	assert_true(fixture_judge()->drops.sender_stack.present);
}

static const struct CMUnitTest tests[] = {
	TEST(a_filter_is_the_cause),
	TEST(a_little_loss_is_mentioned),
	TEST(a_filter_that_drops_little_is_not_blamed),
	TEST(copies_are_no_loss),
	TEST(refused_sends_are_no_loss),
	TEST(a_sample_is_not_a_count),
	TEST(what_was_not_traced_is_absent),
};

GROUP(drop_reasons)
