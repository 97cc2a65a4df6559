// SPDX-License-Identifier: GPL-2.0
#include "model/thinning.h"
#include "plan.h"

/* --json-stream has printed every interval by the time that its last line repeats them. */
#define INTERVALS_REPEATED 500

static void add_flow(struct test *test, const struct options *options, const char *name,
		     enum end initiator)
{
	test->flows[test->flow_count++] = (struct flow){
		.name = name,
		.initiator = initiator,
		.settings = options->test.settings,
		.peer_datapath = options->test.peer_datapath,
		.frame_size = options->frame_size,
		.payload_given = options->test.payload_given,
	};
}

struct test test_of(const struct options *options)
{
	const struct test_options *asked = &options->test;
	struct test test = {
		.peer_cpus = asked->peer_cpus,
		.peer_device = asked->peer_device,
		.engines = { asked->engines[NEAR], asked->engines[FAR] },
		.tracing = asked->tracing,
		.warm_up_ns = asked->warm_up_ns,
		.interval_ns = asked->interval_ns,
		.ports = asked->ports,
	};

	memcpy(test.device_settings, asked->device_settings, sizeof(test.device_settings));
	if (options->format == FORMAT_LINES && !options->save)
		test.intervals_kept = INTERVALS_REPEATED;
	else if (keeps_details(options))
		test.intervals_kept = INTERVALS_KEPT;
	if (asked->under_load) {
		add_flow(&test, options, "loaded", NEAR);
		load_add_flows(&test, options);
		return test;
	}
	if (!asked->reverse)
		add_flow(&test, options, "->", NEAR);
	if (asked->reverse || asked->bidir)
		add_flow(&test, options, "<-", FAR);
	return test;
}

static bool sets_mtu(const struct test *test)
{
	const char *const *text = test->device_settings[NEAR];

	while (*text && !strcasestr(*text, "mtu"))
		text++;
	return *text;
}

static int add_points(struct plan *plan, struct sweep *sweep, const struct options *options,
		      struct sgen_error *error)
{
	int err = sweep_make(sweep, options, error) ?: check_sweep(sweep, error);
	size_t i;

	plan->points = allocate(sweep->count * sizeof(*plan->points));
	for (i = 0; !err && i < sweep->count; i++)
		plan->points[plan->point_count++] = (struct point){
			.values = move_out(&sweep->points[i].values),
			.test = test_of(&sweep->points[i].options),
			.family = sweep->points[i].options.family,
		};
	plan->peers.mtu_may_shrink = !err && sets_mtu(&plan->points->test);
	plan->path_varies = sweep_varies(sweep, SGEN_SETTING_bind) ||
			    sweep_varies(sweep, SGEN_SETTING_device) ||
			    sweep_varies(sweep, SGEN_SETTING_mark);
	return err;
}

/* This finds what mistakes can be found before any peer is troubled. */
static int complete(struct plan *plan, struct sweep *sweep, struct options *options,
		    struct sgen_error *error)
{
	int end;

	plan->rounds = options->repeat ?: 1;
	plan->labels = text_map_copy(&options->labels);
	plan->thresholds = options->thresholds;
	plan->keeps_details = keeps_details(options);
	plan->brief = is_brief(options);
	plan->save = options->save;
	if (options->format == FORMAT_TEXT)
		plan->output = OUTPUT_TEXT;
	else if (options->format == FORMAT_LINES)
		plan->output = OUTPUT_JSON_LINES;
	plan->peers = (struct peer_options){
		.far = options->operands[0],
		.port = options->port,
		.to = options->to,
		.program = options->peer_program ?: "sockgen",
		.loop = options->loop,
		.silence_ns = options->timeout_ns ?: CONTROL_SILENCE_NS,
	};
	memcpy(plan->peers.observers, options->observers, sizeof(options->observers));
	/* Meeting a threshold must not depend on whether the module happened to be loaded. */
	for (end = NEAR; has_thresholds(&options->thresholds) && end < ENDS; end++)
		options->test.engines[end] = options->test.engines[end] ?: ENGINE_KERNEL;
	if ((options->command->kind & (FOR_ONE_PEER | FOR_QUALIFY)) &&
	    check_peer_flags(options, error))
		return error->code;
	if (options->deploy && deploy_load(&plan->peers.deployment, options->peer_program, error))
		return error->code;
	return add_points(plan, sweep, options, error) ?:
		       key_load(&plan->peers.key, options->key_file, error);
}

int run_plan(struct plan *plan, struct options *options, struct document *document,
	     struct sgen_error *error)
{
	/* The plan points into the text of the swept values. */
	struct sweep sweep = {};
	int status;

	if (complete(plan, &sweep, options, error))
		status = error->code == -EHOSTUNREACH ? EXIT_FAILED : EXIT_USAGE;
	else
		status = plan_execute(plan, document, error);
	plan_free(plan);
	sweep_free(&sweep);
	return status;
}
