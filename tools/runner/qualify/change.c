// SPDX-License-Identifier: GPL-2.0
/* One change to the device, which counts as made only if the device then reads differently */
#include "host/config.h"
#include "rig.h"

#define FLAP "link=flap"
#define FLAP_NS (100 * NSEC_PER_MSEC)
/* Some devices claim 64 KiB, which no real network has. */
#define JUMBO_MTU 9000
#define STEPS_MAX 10000

int parse_steps(const char *text, struct text_list *steps, struct sgen_error *error)
{
	char *copy = copy_text(text), *rest = copy, *step;
	struct assignment parsed;
	int err = 0;

	while (!err && (step = strsep(&rest, ","))) {
		step = strim(step);
		if (!strcasecmp(step, FLAP))
			*text_list_append(steps) = text_new(FLAP);
		else if (assignment_parse(step, &parsed, error) || *parsed.device ||
			 !strcmp(parsed.name, "link") || steps->count == STEPS_MAX)
			err = sgen_fail(error, -EINVAL,
					"replay: '%.60s' is not a change such as ring-tx=64 or link=flap",
					step);
		else
			text_append(text_list_append(steps), "", "%s=%s", parsed.name,
				    parsed.value);
	}
	free(copy);
	return err;
}

static bool is_held(const struct rig *rig, const char *name)
{
	const char *const *text = rig->plan->points->test.device_settings[NEAR];
	struct sgen_error unheeded;
	struct assignment held;

	while (*text && (assignment_parse(*text, &held, &unheeded) || strcmp(held.name, name)))
		text++;
	return *text;
}

/* Work out the number that @step stands for.  It stays absent if the step is not to be made. */
static int aim(struct rig *rig, const char *step, struct assignment *assignment,
	       struct attempt *change, struct integer *wanted)
{
	struct setting_answer now, peer = {};
	struct sgen_error unheeded;
	bool mtu;
	u64 value;
	int ended;

	*change = (struct attempt){};
	*wanted = (struct integer){};
	assignment_parse(step, assignment, &unheeded);
	setting_parse_value(assignment->name, assignment->value, &value, &unheeded);
	mtu = !strcmp(assignment->name, "mtu");
	ended = rig_ask(rig, NEAR, assignment->name, NULL, &now) ||
		(mtu && rig->owns_peer && rig_ask(rig, FAR, "mtu", NULL, &peer));
	if (!strcmp(assignment->value, "max"))
		value = now.most.present ? now.most.value : now.value.value;
	if (!strcmp(assignment->value, "max") && mtu)
		value = min_t(u64, min_t(u64, value, JUMBO_MTU), peer.most.value ?: JUMBO_MTU);
	change->before = now.value;
	change->unneeded = now.value.present && (u64)now.value.value == value;

	if (now.outcome.value != OUTCOME_DONE)
		change->text = human_format("%s", text_of(now.message));
	else if (is_held(rig, assignment->name))
		change->text = human_format("--set holds %s", assignment->name);
	else if (change->unneeded)
		change->text = human_format("%s is %llu already", assignment->name, value);
	/* The peer's frames, such as those of the control connection, might no longer fit. */
	else if (mtu && !rig->owns_peer && value < rig->first_mtu)
		change->text = human_format("the peer's MTU is not ours to lower");
	else
		*wanted = count_of(value);
	setting_answer_free(&now);
	setting_answer_free(&peer);
	return ended;
}

int can_change(struct rig *rig, const char *step, struct attempt *change, bool *can)
{
	struct assignment assignment;
	struct integer wanted;
	int ended;

	*change = (struct attempt){};
	*can = !strcmp(step, FLAP);
	if (*can)
		return 0;
	ended = aim(rig, step, &assignment, change, &wanted);
	*can = wanted.present;
	return ended;
}

static int set_link(struct rig *rig, bool up)
{
	struct setting_answer answer;
	int ended = rig_ask(rig, NEAR, "link", up ? "up" : "down", &answer);

	if (!ended && (answer.outcome.value != OUTCOME_DONE || answer.value.value != up))
		ended = case_fail(rig, "the link goes down and up", "%s", text_of(answer.message));
	setting_answer_free(&answer);
	return ended;
}

static int flap(struct rig *rig)
{
	if (set_link(rig, false))
		return 1;
	poll_until(NULL, 0, now_ns() + FLAP_NS);
	return set_link(rig, true) || rig_await_link(rig);
}

/* The peer's MTU is only ever raised, since the local one then limits the traffic. */
static int follow_mtu(struct rig *rig, u32 mtu)
{
	struct setting_answer peer = { .value = integer_of(rig->first_mtu) };
	int ended = rig->owns_peer && rig_ask(rig, FAR, "mtu", NULL, &peer);

	if (!ended && rig->owns_peer && peer.value.value < mtu) {
		setting_answer_free(&peer);
		ended = rig_ask(rig, FAR, "mtu", human_format("%u", mtu).text, &peer);
	}
	rig->mtu = min_t(u64, mtu, max_t(u64, peer.value.value, rig->first_mtu));
	if (!ended && rig->mtu < mtu)
		add_note(rig, "no jumbo frames were sent, since the peer's MTU stayed as it was");
	setting_answer_free(&peer);
	return ended;
}

int make_change(struct rig *rig, const char *step, struct attempt *change)
{
	struct assignment assignment;
	struct setting_answer answer;
	struct integer wanted;
	const char *value;
	int ended;

	if (!strcmp(step, FLAP)) {
		*change = (struct attempt){ .made = true, .text = { FLAP }, .began_ns = now_ns() };
		return flap(rig);
	}
	ended = aim(rig, step, &assignment, change, &wanted);
	if (ended || !wanted.present)
		return ended;
	if (!strcmp(assignment.value, "max"))
		scnprintf(assignment.value, sizeof(assignment.value), "%lld", wanted.value);
	value = assignment.value;
	change->began_ns = now_ns();
	ended = rig_ask(rig, NEAR, assignment.name, value, &answer);
	change->made = answer.outcome.value >= OUTCOME_ROUNDED && answer.value.present &&
		       answer.value.value != change->before.value;
	if (!change->made)
		change->text = human_format("%s", answer.message.chars ?: "it stayed as it was");
	else if (isdigit(*value))
		change->text = human_format("%s=%lld", assignment.name, answer.value.value);
	else
		change->text = human_format("%s", step);
	if (change->made && !strcmp(assignment.name, "mtu"))
		ended = follow_mtu(rig, answer.value.value);
	setting_answer_free(&answer);
	return ended || rig_await_link(rig);
}

/* Any datagram will do: a bug that damages some does not keep the other cases from running. */
static bool carries_traffic(struct rig *rig)
{
	struct test test = empty_test(rig);
	struct sgen_error error = {};

	add_flows(rig, &test, BOTH_WAYS, "protocol=udp size=200 count=20 verify=0");
	if (run_test(rig, version_at(rig, 0), &test, &error) == -EINTR)
		rig->stop = error;
	return !error.code && direction_list_at(&rig->run.directions, NEAR)->receiver.bytes.value &&
	       direction_list_at(&rig->run.directions, FAR)->receiver.bytes.value;
}

bool revive(struct rig *rig, bool needs_reset)
{
	struct case_result *result = rig->result, unheeded = {};
	bool alive;

	rig->result = &unheeded;
	alive = !needs_reset && carries_traffic(rig);
	if (!alive && !rig->stop.code) {
		flap(rig);
		rig_reset(rig);
		alive = !rig->stop.code && carries_traffic(rig);
	}
	rig->result = result;
	case_result_free(&unheeded);
	return alive;
}
