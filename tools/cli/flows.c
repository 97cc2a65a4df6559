// SPDX-License-Identifier: GPL-2.0
/* show, wait and stop: the flows in configfs, whoever made them */
#include <fcntl.h>
#include <libgen.h>
#include <pthread.h>

#include "commands.h"
#include "engine/configfs.h"
#include "output/text.h"

/* configfs cannot be polled, and a flow's owner_fd is not ours to take. */
#define WAIT_STEP_NS (10 * NSEC_PER_MSEC)
/* Its directory and its control file, and as many to spare */
#define FILES_FOR_A_STOPPER 4

/* A write of "stop" returns when the flow has drained, so each has a thread. */
struct stopper {
	struct stopper *next;
	struct flow_dir flow;
	pthread_t thread;
	struct sgen_error error;
};

struct visit {
	const struct options *options;
	struct shown_flow_list *list;
	u64 deadline_ns;
	struct stopper *stoppers;
	u64 stoppers_left; /* within the limit on open files */
	bool named; /* by the user, and not just found */
	int (*action)(struct visit *visit, const struct flow_dir *flow, struct sgen_error *error);
};

static int visit_flow(int root, const char *name, void *context, struct sgen_error *error)
{
	struct visit *visit = context;
	struct flow_dir flow;
	int err;

	err = flow_dir_open(&flow, root, name, error);
	if (!err) {
		err = visit->action(visit, &flow, error);
		flow_dir_close(&flow);
	}
	/* One that was merely found may go at any moment. */
	if (err == -ENOENT && !visit->named)
		error->code = 0;
	return error->code;
}

/* A failure does not keep the other flows from their turn; the first is told. */
static int visit_flows(struct visit *visit, bool to_write, struct sgen_error *error)
{
	const struct options *options = visit->options;
	int root, i;

	root = configfs_open(to_write, error);
	if (root < 0)
		return EXIT_CANNOT_RUN;
	visit->named = options->operand_count;
	if (!visit->named)
		configfs_each_flow(root, visit_flow, visit, error);
	for (i = 0; i < options->operand_count; i++) {
		struct sgen_error own = {};

		if (visit_flow(root, basename(options->operands[i]), visit, &own) && !error->code)
			*error = own;
	}
	close(root);
	return error->code ? EXIT_FAILED : EXIT_MEASURED;
}

static void add_row(const struct sgen_row *row, void *streams)
{
	*shown_stream_list_append(streams) = (struct shown_stream){ true, count_of(row->index),
								    flow_result_of_row(row) };
}

static void note_peer(const struct sgen_row *row, void *peer)
{
	if (!((struct sgen_address *)peer)->family)
		*(struct sgen_address *)peer = row->peer;
}

/* A flow that listens, or was given its sockets, has its peers only in its streams' rows. */
static struct human peer_of(const struct flow_dir *flow, const struct sgen_settings *settings,
			    s64 streams)
{
	struct sgen_address peer = settings->connect;
	char text[SGEN_ADDRESS_TEXT];
	struct sgen_error unheeded;

	if (peer.family)
		return human_name(sgen_address_format(&peer, text));
	flow_dir_read_rows(flow, note_peer, &peer, &unheeded);
	if (!peer.family)
		return human_name("-");
	sgen_address_format(&peer, text);
	return streams > 1 ? human_format("%s,+%lld", text, streams - 1) : human_name(text);
}

static int show_flow(struct visit *visit, const struct flow_dir *flow, struct sgen_error *error)
{
	struct sgen_settings settings;
	struct sgen_error failure;
	struct sgen_stats stats;
	struct shown_flow *shown;

	if (flow_dir_read_settings(flow, &settings, error) ||
	    flow_dir_read_stats(flow, &stats, error))
		return error->code;
	flow_dir_read_error(flow, "error", &failure);
	shown = shown_flow_list_append(visit->list);
	shown->name = text_mended(flow->name);
	shown->error = text_mended(failure.code ? failure.text : NULL);
	shown->settings = settings_as_text(&settings);
	shown->stats = flow_result_of_stats(&stats);
	if (visit->options->format == FORMAT_JSON)
		flow_dir_read_rows(flow, add_row, &shown->streams, error);
	else if (visit->named)
		print_flow(shown, &settings);
	else
		print_flow_line(shown, peer_of(flow, &settings, shown->stats.streams.value).text,
				visit->list->count == 1);
	return error->code;
}

static int run_show(struct options *options, struct document *document, struct sgen_error *error)
{
	struct visit visit = { .options = options, .list = &document->flows, .action = show_flow };
	int status = visit_flows(&visit, false, error);

	if (!status && options->format == FORMAT_TEXT && !document->flows.count)
		puts("no flows");
	return status;
}

static int wait_for_flow(struct visit *visit, const struct flow_dir *flow, struct sgen_error *error)
{
	struct sgen_error failure;
	enum sgen_state state;

	for (;;) {
		if (flow_dir_read_state(flow, &state, error))
			return error->code;
		if (!sgen_state_is_active(state))
			break;
		if (now_ns() >= visit->deadline_ns)
			return sgen_fail(error, -ETIMEDOUT, "flow %s is still %s", flow->name,
					 sgen_stat_word(SGEN_STAT_STATE, state));
		poll_until(NULL, 0, now_ns() + WAIT_STEP_NS);
	}
	if (state == SGEN_STATE_IDLE && visit->named)
		return sgen_fail(error, -EINVAL, "flow %s has not been started", flow->name);
	if (state != SGEN_STATE_FAILED)
		return 0;
	flow_dir_read_error(flow, "error", &failure);
	return sgen_fail(error, -EIO, "flow %s failed: %s", flow->name, failure.text);
}

static int run_wait(struct options *options, struct document *document, struct sgen_error *error)
{
	struct visit visit = {
		.options = options,
		.deadline_ns = sgen_time_after(now_ns(), options->timeout_ns ?: SGEN_NEVER),
		.action = wait_for_flow,
	};

	return visit_flows(&visit, false, error);
}

static void *write_stop(void *context)
{
	struct stopper *stopper = context;

	flow_dir_write(&stopper->flow, "control", "stop", &stopper->error);
	return NULL;
}

static int stop_flow(struct visit *visit, const struct flow_dir *flow, struct sgen_error *error)
{
	struct stopper *stopper = allocate(sizeof(*stopper));

	*stopper = (struct stopper){ visit->stoppers, *flow };
	stopper->flow.fd = visit->stoppers_left ? fcntl(flow->fd, F_DUPFD_CLOEXEC, 0) : -1;
	if (stopper->flow.fd >= 0 && !pthread_create(&stopper->thread, NULL, write_stop, stopper)) {
		visit->stoppers = stopper;
		visit->stoppers_left--;
		return 0;
	}
	flow_dir_close(&stopper->flow);
	free(stopper);
	return flow_dir_write(flow, "control", "stop", error);
}

static int run_stop(struct options *options, struct document *document, struct sgen_error *error)
{
	struct visit visit = { .options = options,
			       .stoppers_left = allow_files(0) / FILES_FOR_A_STOPPER,
			       .action = stop_flow };
	int status = visit_flows(&visit, true, error);
	struct stopper *stopper;

	while ((stopper = visit.stoppers)) {
		pthread_join(stopper->thread, NULL);
		if (!status && stopper->error.code &&
		    (visit.named || stopper->error.code != -ENOENT)) {
			*error = stopper->error;
			status = EXIT_FAILED;
		}
		visit.stoppers = stopper->next;
		flow_dir_close(&stopper->flow);
		free(stopper);
	}
	return status;
}

const struct command show_command = {
	.name = "show",
	.operands = "[FLOW...]",
	.summary = "list the configfs flows, or show these in detail",
	.kind = FOR_SHOW,
	.run = run_show,
};

const struct command wait_command = {
	.name = "wait",
	.operands = "[FLOW...]",
	.summary = "wait for these configfs flows, or all, to finish",
	.kind = FOR_WAIT,
	.run = run_wait,
};

const struct command stop_command = {
	.name = "stop",
	.operands = "[FLOW...]",
	.summary = "stop these configfs flows, or all, and keep their stats",
	.kind = FOR_OTHERS,
	.run = run_stop,
};
