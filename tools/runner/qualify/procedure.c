// SPDX-License-Identifier: GPL-2.0
/* Runs the selected cases in turn, each on a device that is as it was at the start */
#include "host/kernel_log.h"
#include "model/store.h"
#include "rig.h"

static bool is_selected(const struct rig *rig, const struct qualify_case *each)
{
	return rig->plan->qualify.selected >> (each - qualify_cases) & 1;
}

static void announce(const struct rig *rig)
{
	bool changes = false, peers_mtu = false;
	const struct qualify_case *each;

	for (each = qualify_cases; each->name; each++) {
		if (!is_selected(rig, each) || !each->changes)
			continue;
		changes = true;
		peers_mtu |= rig->owns_peer &&
			     (each->on_request || strstr(each->changes, "mtu=max"));
	}
	if (!changes)
		warn("this will change nothing, but may reset the link of %s after a failure",
		     human_name(rig->devices[NEAR]).text);
	else
		warn("this will reconfigure and interrupt %s%s%s, and put everything back",
		     human_name(rig->devices[NEAR]).text,
		     peers_mtu ? ", raise the MTU of its peer " : "",
		     peers_mtu ? human_name(rig->devices[FAR]).text : "");
}

static void sum_up(struct rig *rig, const struct qualify_case *each)
{
	struct case_result *result = rig->result;

	if (result->result.value != GRADE_FAIL)
		text_free(&result->repeat);
	else if (!result->repeat.chars)
		text_append(&result->repeat, "", "%s --only %s", rig->plan->qualify.command,
			    each->name);
	if (result->result.present)
		return;
	result->result = (struct grade){ GRADE_PASS, true };
	if (result->outage_ns.present)
		case_remark(rig, "longest outage %s", human_time(result->outage_ns.value).text);
	case_remark(rig, "%s verified", human_bytes(result->verified_bytes.value).text);
}

static void run_case(struct rig *rig, const struct qualify_case *each)
{
	int log = kernel_log_mark();
	u64 began_ns = now_ns();

	set_context(rig, "%s", "");
	rig->steps_made = 0;
	each->run(rig, each);
	/* Putting the device back is a change too, which the next case must not be blamed for. */
	if (rig->changed && !rig->stop.code) {
		set_context(rig, "when the settings were put back");
		if (!rig_reset(rig) && rig->result->result.value != GRADE_FAIL &&
		    rig->result->verified_bytes.value)
			probe_udp(rig, version_at(rig, 0));
	}
	set_context(rig, "%s", "");
	if (!each->on_request || rig->result->result.value != GRADE_FAIL)
		check_kernel_log(rig, log);
	if (log >= 0)
		close(log);
	rig->result->elapsed_ns = count_of(now_ns() - began_ns);
}

static void run_cases(struct rig *rig, struct document *document)
{
	struct qualification *qualification = rig->qualification;
	const struct qualify_case *each, *failed = NULL, *fatal = NULL;
	struct case_result result;

	for (each = qualify_cases; each->name && !rig->stop.code; each++) {
		if (!is_selected(rig, each))
			continue;
		result = (struct case_result){ .present = true, .name = text_new(each->name) };
		rig->result = &result;
		if (failed && !fatal && !revive(rig, failed->changes))
			fatal = failed;
		if (fatal)
			case_skip(rig, "not run: %s has carried no traffic since %s failed",
				  rig->devices[NEAR], fatal->name);
		else if (!rig->stop.code)
			run_case(rig, each);
		/* What an interrupt has cut short is no result, unless it had failed by then. */
		if (rig->stop.code && result.result.value != GRADE_FAIL) {
			case_result_free(&result);
			break;
		}
		sum_up(rig, each);
		failed = result.result.value == GRADE_FAIL ? each : NULL;
		*case_list_append(&qualification->cases) = result;
		rig->progress.done++;
		progress_show_bar(&rig->progress, NULL);
		print_last_case(qualification, rig->plan->qualify.style);
		if (rig->plan->save)
			results_checkpoint(rig->plan->save, document);
	}
	progress_show_bar(&rig->progress, NULL);
	rig->result = NULL;
}

/* --set and --peer-set must work, or no case would test what was asked for. */
static int apply_settings(struct rig *rig, struct sgen_error *error)
{
	struct case_result outcome = {};

	rig->result = &outcome;
	if (rig_reset(rig))
		sgen_fail(error,
			  rig->stop.code	     ?:
				  outcome.seen.chars ? -EIO :
						       -EOPNOTSUPP,
			  "%s",
			  outcome.seen.chars	       ?:
				  outcome.detail.chars ?:
							 rig->stop.text);
	else if (rig->mtu < 1280)
		sgen_fail(error, -EOPNOTSUPP, "qualify needs an MTU of 1280 or more, and %s has %u",
			  rig->devices[NEAR], rig->mtu);
	rig->result = NULL;
	case_result_free(&outcome);
	return error->code;
}

static int conclude(const struct rig *rig, struct sgen_error *error)
{
	const struct qualification *qualification = rig->qualification;
	const struct case_result *each;
	struct text names = {};

	for_each_item(each, &qualification->cases)
		if (each->result.value == GRADE_FAIL)
			text_append(&names, ", ", "%s", text_of(each->name));
	if (names.chars) {
		sgen_fail(error, -EDOM, "%s failed: %s", rig->devices[NEAR], names.chars);
		text_free(&names);
		return EXIT_MISSED;
	}
	*error = rig->stop;
	if (error->code)
		return EXIT_FAILED;
	if (count_cases(qualification, GRADE_PASS))
		return EXIT_MEASURED;
	sgen_fail(error, -EOPNOTSUPP, "every case was skipped");
	return EXIT_CANNOT_RUN;
}

int execute_qualification(struct execution *execution, struct sgen_error *error)
{
	const struct plan *plan = execution->plan;
	struct qualification *qualification = &execution->document->qualification;
	struct rig rig = { plan, qualification };
	int err = rig_open(&rig, error);

	if (!err)
		announce(&rig);
	if (err || apply_settings(&rig, error)) {
		rig_close(&rig);
		qualification_free(qualification);
		return status_of(error);
	}
	qualification->present = true;
	qualification->labels = text_map_copy(&plan->labels);
	qualification->planned = integer_of(__builtin_popcountll(plan->qualify.selected));
	rig.progress.total = qualification->planned.value;
	print_qualification_head(qualification, plan->qualify.style);
	run_cases(&rig, execution->document);
	rig_close(&rig);
	print_qualification_end(qualification, plan->qualify.style);
	return conclude(&rig, error);
}
