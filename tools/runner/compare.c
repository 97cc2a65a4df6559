// SPDX-License-Identifier: GPL-2.0
/* Rounds of the three engines on one path, and for UDP of the datapaths too */
#include "execution.h"
#include "output/diagnosis.h"
#include "output/tables.h"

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
	struct test test = point->test;
	struct flow *flow;

	test.engines[NEAR] = layers[near].engine;
	if (!compare->peer_is_held)
		test.engines[FAR] = layers[far].engine;
	for_each_flow(flow, &test) {
		flow->settings.datapath = layers[near].datapath;
		if (!compare->peer_is_held)
			flow->peer_datapath = layers[far].datapath;
	}
	return test;
}

/*
 * The end that said that it cannot run the test, or ENDS.  After the first round,
 * the others could no longer be compared with a fallback, so that is a failure.
 */
static enum end refuser(const struct execution *execution, const struct compare *compare,
			const struct sgen_error *error)
{
	const struct peer *peers = execution->runner.peers;
	bool refused = compare->udp && execution->round == 1 && !execution->over &&
		       error->code == -EOPNOTSUPP;

	if (refused && peers[FAR].lost && !compare->peer_is_held)
		return FAR;
	return refused && peers[NEAR].lost ? NEAR : ENDS;
}

/* Returns the run, or NULL if the layer is left out or failed before its traffic began. */
static struct run *run_layer(struct execution *execution, struct compare *compare, enum layer layer)
{
	while (!is_left_out(compare, layer)) {
		struct test test = test_at(compare, execution->point, layer);
		struct sgen_error error = {};
		enum end end = NEAR;
		struct run run;

		while (end < ENDS && !check_datapath(&test, end, &error))
			end++;
		if (end == ENDS) {
			run = execution_attempt(execution, &test, &error);
			end = refuser(execution, compare, &error);
			if (end == ENDS)
				return execution_record(execution, run, &error);
			run_free(&run);
			execution_disconnect(execution);
		}
		note_refusal(compare, layer, end, &error);
	}
	return NULL;
}

static void run_round(struct execution *execution, void *context)
{
	const struct peer *peers = execution->runner.peers;
	struct progress *progress = &execution->progress;
	struct compare *compare = context;
	unsigned int i;

	for (i = 0; !execution->point_failed && i < layer_count(compare); i++) {
		/* Each round begins with another, so that none always follows the same. */
		enum layer layer = turns[(execution->round - 1 + i) % layer_count(compare)];
		struct run *run = run_layer(execution, compare, layer);

		if (!run) {
			progress_skip(progress);
			continue;
		}
		compare->one_machine = *peers[NEAR].machine &&
				       !strcmp(peers[NEAR].machine, peers[FAR].machine);
		/* To diff and report, this is a sweep over the engine. */
		text_set(text_map_put(&run->sweep, "engine"), layers[layer].name);
		text_set(text_map_put(&run->labels, "engine"), layers[layer].name);
		if (prints_text(execution))
			print_turn(run, progress->done + 1, progress->total);
		if (!execution->point_failed)
			progress_advance(progress, 1);
	}
	compare->finished_a_round |= !execution->point_failed;
}

static struct text reason_for(const struct sgen_error *refusal)
{
	return text_mended(refusal->code ? refusal->text : NULL);
}

static void sum_up(struct execution *execution, const struct compare *compare)
{
	enum end sender = execution->plan->points->test.flows->initiator;
	struct comparison *comparison = &execution->document->comparison;
	const struct run_list *runs = &execution->document->runs;
	enum layer layer;

	*comparison = compare_engines(runs, compare->one_machine);
	for (layer = 0; compare->udp && layer < LAYERS; layer++)
		*layer_cost_list_append(&comparison->layers) = (struct layer_cost){
			.layer = text_new(layers[layer].name),
			.sender.reason = reason_for(&compare->refusals[layer][sender]),
			.receiver.reason = reason_for(&compare->refusals[layer][!sender]),
		};
	compare_layers(comparison, runs);
	if (!prints_text(execution))
		return;
	print_comparison(comparison);
	print_bypassed_in_any(runs, "");
}

int execute_comparison(struct execution *execution, struct sgen_error *error)
{
	const struct plan *plan = execution->plan;
	struct compare compare = {
		.udp = plan->points->test.flows->settings.protocol == SGEN_UDP,
		.peer_is_held = plan->peer_is_held,
	};
	const struct sgen_error *refusals = compare.refusals[LAYER_USER];

	if (execution_expect(execution, layer_count(&compare), 1, error))
		return EXIT_USAGE;
	execution_repeat(execution, run_round, &compare);
	if (!execution->error.code && !execution->document->runs.count) {
		*error = refusals[refusals[NEAR].code ? NEAR : FAR];
		return EXIT_CANNOT_RUN;
	}
	if (compare.finished_a_round || execution->progress.done >= ENGINE_LAYERS)
		sum_up(execution, &compare);
	if (execution->error.code == -EOPNOTSUPP && execution->runner.peers[FAR].lost &&
	    !compare.peer_is_held)
		warn("--peer-engine user keeps the far end to one engine");
	return execution_status(execution, error);
}
