// SPDX-License-Identifier: GPL-2.0
/* compare: rounds of the three engines on one path, and for UDP of the datapaths too */
#include "model/datapath.h"
#include "output/result.h"
#include "plan.h"

#define COMPARE_ROUNDS 5
#define COMPARE_DURATION_NS (5ULL * NSEC_PER_SEC)

/* From the top down.  Each below LAYER_USER needs all that the one above it does. */
enum layer {
	LAYER_PLAIN,
	LAYER_USER,
	LAYER_KERNEL,
	LAYER_IP,
	LAYER_DRIVER,
	LAYERS,
	ENGINE_LAYERS = LAYER_IP,
};

static const struct {
	const char *name;
	enum engine_choice engine;
	enum sgen_datapath datapath;
} layers[LAYERS] = {
	[LAYER_PLAIN] = { "plain", ENGINE_PLAIN },
	[LAYER_USER] = { "user", ENGINE_USER },
	[LAYER_KERNEL] = { "kernel", ENGINE_KERNEL },
	[LAYER_IP] = { "ip", ENGINE_KERNEL, SGEN_DATAPATH_IP },
	[LAYER_DRIVER] = { "driver", ENGINE_KERNEL, SGEN_DATAPATH_DRIVER },
};

static const enum layer turns[LAYERS] = { LAYER_KERNEL, LAYER_USER, LAYER_PLAIN, LAYER_IP,
					  LAYER_DRIVER };

struct compare {
	struct plan plan;
	bool udp;
	bool peer_is_held; /* to one engine and datapath */
	bool one_machine;
	bool finished_a_round;
	struct sgen_error refusals[LAYERS][ENDS];
};

static unsigned int layer_count(const struct compare *compare)
{
	return compare->udp ? LAYERS : ENGINE_LAYERS;
}

/* Where @end runs in the turn of @layer */
static enum layer reach(const struct compare *compare, enum layer layer, enum end end)
{
	while (layer > LAYER_USER && compare->refusals[layer][end].code)
		layer--;
	return layer;
}

/* If neither end gets to the layer, or one has nothing to fall back to */
static bool is_left_out(const struct compare *compare, enum layer layer)
{
	bool near = compare->refusals[layer][NEAR].code, far = compare->refusals[layer][FAR].code;

	if (near && (far || compare->peer_is_held))
		return true;
	return compare->refusals[reach(compare, layer, NEAR)][NEAR].code ||
	       compare->refusals[reach(compare, layer, FAR)][FAR].code;
}

static void note_refusal(struct compare *compare, enum layer layer, enum end end,
			 const struct sgen_error *why)
{
	layer = reach(compare, layer, end);
	do
		compare->refusals[layer][end] = *why;
	while (layer > LAYER_USER && ++layer < LAYERS);
}

static struct test test_at(const struct compare *compare, const struct point *point,
			   enum layer layer)
{
	enum layer near = reach(compare, layer, NEAR), far = reach(compare, layer, FAR);
	struct test test = point->options.test;

	test.engines[NEAR] = layers[near].engine;
	test.settings.datapath = layers[near].datapath;
	if (!compare->peer_is_held) {
		test.engines[FAR] = layers[far].engine;
		test.peer_datapath = layers[far].datapath;
	}
	return test;
}

/*
 * The end that said that it cannot run the test, or ENDS.  After the first round,
 * the others could no longer be compared with a fallback, so that is a failure.
 */
static enum end refuser(const struct compare *compare, const struct sgen_error *error)
{
	const struct plan *plan = &compare->plan;
	const struct peer *peers = plan->runner.peers;
	bool refused = compare->udp && plan->round == 1 && !plan->over &&
		       error->code == -EOPNOTSUPP;

	if (refused && peers[FAR].lost && !compare->peer_is_held)
		return FAR;
	return refused && peers[NEAR].lost ? NEAR : ENDS;
}

/* Returns as campaign_test() does, and NULL if the layer is left out. */
static json_t *run_layer(struct compare *compare, struct point *point, enum layer layer)
{
	struct plan *plan = &compare->plan;

	while (!is_left_out(compare, layer)) {
		struct test test = test_at(compare, point, layer);
		struct sgen_error error = {};
		enum end end = NEAR;
		json_t *run;

		while (end < ENDS && !check_datapath(&test, end, &error))
			end++;
		if (end == ENDS) {
			run = plan_attempt(plan, point, &test, &error);
			end = refuser(compare, &error);
			if (end == ENDS) {
				plan_record(plan, point, run, &error);
				return run;
			}
			json_decref(run);
			plan_disconnect(plan);
		}
		note_refusal(compare, layer, end, &error);
	}
	return NULL;
}

static void run_round(struct plan *plan, struct point *point)
{
	struct compare *compare = container_of(plan, struct compare, plan);
	const struct peer *peers = plan->runner.peers;
	struct progress *progress = &plan->progress;
	unsigned int i;

	for (i = 0; !point->failed && i < layer_count(compare); i++) {
		/* Each round begins with another, so that none always follows the same. */
		enum layer layer = turns[(plan->round - 1 + i) % layer_count(compare)];
		json_t *run = run_layer(compare, point, layer);
		const char *name = layers[layer].name;

		if (!run) {
			progress_skip(progress);
			continue;
		}
		compare->one_machine = *peers[NEAR].machine &&
				       !strcmp(peers[NEAR].machine, peers[FAR].machine);
		/* To diff and report, this is a sweep over the engine. */
		json_object_set_new(run, "sweep", json_pack("{s:s}", "engine", name));
		json_object_set_new(json_object_get(run, "labels"), "engine", json_string(name));
		if (plan->options->format == FORMAT_TEXT)
			print_turn(run, progress->done + 1, progress->total);
		if (!point->failed)
			progress_advance(progress, 1);
	}
	compare->finished_a_round |= !point->failed;
}

static void add_reason(json_t *layer, const char *side, const struct sgen_error *refusal)
{
	if (refusal->code)
		json_object_set_new(member(layer, side, json_object), "reason",
				    text_to_json(refusal->text));
}

static json_t *describe_layers(const struct compare *compare)
{
	enum end sender = test_initiator(&compare->plan.options->test, 0);
	json_t *list = json_array();
	enum layer layer;

	for (layer = 0; layer < LAYERS; layer++) {
		json_t *entry = json_pack("{s:s}", "layer", layers[layer].name);

		add_reason(entry, "sender", &compare->refusals[layer][sender]);
		add_reason(entry, "receiver", &compare->refusals[layer][!sender]);
		json_array_append_new(list, entry);
	}
	compare_layers(list, compare->plan.runs, compare->one_machine);
	return list;
}

static void sum_up(struct compare *compare)
{
	struct plan *plan = &compare->plan;
	json_t *comparison = compare_engines(plan->runs, compare->one_machine);

	if (compare->udp)
		json_object_set_new(comparison, "layers", describe_layers(compare));
	json_object_set_new(plan->document, "comparison", comparison);
	if (plan->options->format != FORMAT_TEXT)
		return;
	print_comparison(comparison);
	if (compare->udp)
		print_layers(comparison);
	print_bypassed_in_any(plan->runs, "");
}

static int conclude(struct compare *compare, struct sgen_error *error)
{
	const struct sgen_error *refusals = compare->refusals[LAYER_USER];
	struct plan *plan = &compare->plan;

	if (!plan->error.code && !json_array_size(plan->runs)) {
		*error = refusals[refusals[NEAR].code ? NEAR : FAR];
		return EXIT_CANNOT_RUN;
	}
	if (compare->finished_a_round || plan->progress.done >= ENGINE_LAYERS)
		sum_up(compare);
	if (plan->error.code == -EOPNOTSUPP && plan->runner.peers[FAR].lost &&
	    !compare->peer_is_held)
		warn("--peer-engine user keeps the far end to one engine");
	return plan_status(plan, error);
}

static int run_compare(struct options *options, json_t *document, struct sgen_error *error)
{
	struct compare compare = {
		.udp = options->test.settings.protocol == SGEN_UDP,
		.peer_is_held = options->test.engines[FAR] || options->peer_datapath_given,
	};
	struct plan *plan = &compare.plan;
	int status;

	options->repeat = options->repeat ?: COMPARE_ROUNDS;
	default_duration(options, COMPARE_DURATION_NS);
	status = plan_begin(plan, options, document, error);
	if (!status && plan_count_runs(plan, layer_count(&compare), 1, error))
		status = EXIT_USAGE;
	if (!status) {
		plan_repeat(plan, run_round);
		status = conclude(&compare, error);
	}
	plan_end(plan);
	return status;
}

const struct command compare_command = {
	.name = "compare",
	.operands = "PEER",
	.summary = "compare the CPU cost of the module and of userspace",
	.kind = FOR_COMPARE,
	.run = run_compare,
};
