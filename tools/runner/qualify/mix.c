// SPDX-License-Identifier: GPL-2.0
/* The changes in a random order, or in a given one, and the shortest sequence that fails */
#include "analysis/qualification.h"
#include "host/kernel_log.h"
#include "rig.h"

/* The search may take as long as the mix was to, but has at least this long. */
#define SHRINKING_LEAST_NS (120ULL * NSEC_PER_SEC)
/* So many steps in a row without effect mean that the device allows none. */
#define FUTILE_STEPS_MAX 200

struct mix {
	struct rig *rig;
	int log;
	u64 deadline_ns;
	struct case_result failure; /* of the shortest sequence so far */
};

/* SplitMix64, so that a seed means the same with any C library */
static u64 next_random(u64 *state)
{
	u64 value = *state += 0x9e3779b97f4a7c15ULL;

	value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9ULL;
	value = (value ^ value >> 27) * 0x94d049bb133111ebULL;
	return value ^ value >> 31;
}

static int take_step(struct mix *mix, const char *step, struct attempt *change)
{
	int ended = change_under_load(mix->rig, step, change);

	return check_kernel_log(mix->rig, mix->log) || ended;
}

static struct text joined(const struct text_list *steps)
{
	const struct text *step;
	struct text text = {};

	for_each_item(step, steps)
		text_append(&text, ",", "%s", step->chars);
	return text;
}

static void give_repeat(struct rig *rig, const struct text_list *steps)
{
	struct text list = joined(steps);

	text_append(&rig->result->repeat, "", "%s --replay %s", rig->plan->qualify.command,
		    list.chars);
	text_free(&list);
}

static int fails_again(const struct text_list *steps, void *context)
{
	struct mix *mix = context;
	struct rig *rig = mix->rig;
	struct case_result *result = rig->result, trial = { .name = text_new("shrinking") };
	struct attempt change;
	int failed = -1;
	size_t i;

	rig->result = &trial;
	if (now_ns() < mix->deadline_ns && revive(rig, true)) {
		check_kernel_log(rig, mix->log);
		case_result_free(&trial);
		trial.name = text_new("shrinking");
		rig->steps_made = 0;
		for (i = 0; i < steps->count && !take_step(mix, steps->items[i].chars, &change);
		     i++)
			;
		failed = rig->stop.code ? -1 : trial.result.value == GRADE_FAIL;
	}
	rig->result = result;
	if (failed > 0) {
		case_result_free(&mix->failure);
		mix->failure = move_out(&trial);
	}
	case_result_free(&trial);
	return failed;
}

static void shrink(struct mix *mix, struct text_list *steps)
{
	struct case_result *result = mix->rig->result;
	const struct qualify_plan *plan = &mix->rig->plan->qualify;
	size_t found_after = steps->count;
	bool again;

	mix->deadline_ns = now_ns() + max(plan->mix_ns, SHRINKING_LEAST_NS);
	again = shrink_sequence(steps, fails_again, mix);
	if (again) {
		text_set(&result->expected, mix->failure.expected.chars);
		text_set(&result->seen, mix->failure.seen.chars);
		text_list_free(&result->log);
		result->log = move_out(&mix->failure.log);
	}
	case_remark(mix->rig, "seed %llu failed at change %zu", plan->seed, found_after);
	if (again)
		case_remark(mix->rig, "the shortest sequence that failed again has %zu",
			    steps->count);
	else
		case_remark(mix->rig, "it did not fail again");
	case_result_free(&mix->failure);
}

static int draw_steps(struct mix *mix, struct text_list *steps)
{
	const struct qualify_plan *plan = &mix->rig->plan->qualify;
	u64 state = plan->seed, end_ns = now_ns() + plan->mix_ns;
	const struct qualify_case *each;
	struct text_list pool = {};
	struct sgen_error unheeded;
	struct attempt change;
	int ended = 0, futile = 0;
	const char *step;

	for (each = qualify_cases; each->name; each++)
		if (each->run == run_changes)
			parse_steps(each->changes, &pool, &unheeded);
	while (!ended && (now_ns() < end_ns || !steps->count) && futile < FUTILE_STEPS_MAX) {
		step = pool.items[next_random(&state) % pool.count].chars;
		ended = take_step(mix, step, &change);
		futile = change.made ? 0 : futile + 1;
		if (ended || change.made)
			*text_list_append(steps) = text_new(step);
	}
	text_list_free(&pool);
	if (mix->rig->result->result.value == GRADE_FAIL && !mix->rig->stop.code)
		shrink(mix, steps);
	else if (!ended && !steps->count)
		ended = case_skip(mix->rig, "%s", change.text.text);
	else if (!ended)
		case_remark(mix->rig, "seed %llu made %zu changes", plan->seed, steps->count);
	return ended;
}

/* A step that cannot be made would let another sequence pass for this one. */
static int replay_steps(struct mix *mix, struct text_list *steps)
{
	struct sgen_error unheeded;
	const struct text *step;
	struct attempt change;
	size_t made = 0;

	parse_steps(mix->rig->plan->qualify.replay, steps, &unheeded);
	for_each_item(step, steps) {
		if (take_step(mix, step->chars, &change))
			return 1;
		made += change.made;
		if (!change.made &&
		    !(change.unneeded && (made || step + 1 < steps->items + steps->count)))
			return case_skip(mix->rig, "%s", change.text.text);
	}
	case_remark(mix->rig, "%zu changes", made);
	return 0;
}

int run_mix(struct rig *rig, const struct qualify_case *self)
{
	struct mix mix = { rig, kernel_log_mark() };
	struct text_list steps = {};
	int ended;

	ended = rig->plan->qualify.replay ? replay_steps(&mix, &steps) : draw_steps(&mix, &steps);
	/* Putting the settings back may yet fail. */
	if (steps.count)
		give_repeat(rig, &steps);
	/* The rest of the log is the trials'. */
	check_kernel_log(rig, mix.log);
	if (mix.log >= 0)
		close(mix.log);
	text_list_free(&steps);
	return ended;
}
