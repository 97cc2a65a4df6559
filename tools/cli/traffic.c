// SPDX-License-Identifier: GPL-2.0
/* send and sink: one end alone, with no control connection */
#include "agent/dial.h"
#include "agent/meter.h"
#include "analysis/bottleneck.h"
#include "analysis/datapath.h"
#include "analysis/dead_time.h"
#include "analysis/packets.h"
#include "analysis/sizes.h"
#include "commands.h"
#include "core/plan.h"
#include "dialects/iperf2.h"
#include "model/thinning.h"
#include "output/brief.h"
#include "output/diagnosis.h"
#include "output/text.h"

#define DEFAULT_PORT 5001

struct traffic {
	struct options *options;
	struct sgen_settings *settings;
	bool sends;
	struct addresses addresses;
	struct meter meter;
	struct iperf2 iperf2;
	struct interval_keeper intervals;
};

/* Decide who connects.  An operand is where the role usually has it. */
static int place_operand(struct options *options, struct sgen_error *error)
{
	bool sends = options->test.settings.role == SGEN_SEND;
	int given = options->operand_count + !!options->connect + !!options->listen;

	if (given > 1)
		return sgen_fail(error, -EINVAL,
				 "give one address: as the operand, --connect or --listen");
	if (!given && sends)
		return sgen_fail(error, -EINVAL,
				 "send needs an address, as in: sockgen send 192.0.2.1:5001");
	if (options->operand_count && sends)
		options->connect = options->operands[0];
	else if (options->operand_count)
		options->listen = options->operands[0];

	/* As for an iperf3 server, -B is where to listen. */
	if (!given) {
		options->listen = options->bind ?: "";
		options->bind = NULL;
	}
	return 0;
}

static int find_addresses(struct traffic *traffic, struct sgen_error *error)
{
	struct sgen_settings *settings = traffic->settings;
	const struct options *options = traffic->options;
	struct addresses *found = &traffic->addresses;

	if (options_resolve_bind(traffic->options, error))
		return error->code;
	if (resolve(options->connect ?: options->listen, options->family, options->port,
		    DEFAULT_PORT, found, error))
		return error->code;
	if (options->listen) {
		settings->listen = found->list[0];
		return 0;
	}
	settings->connect = found->list[0];
	if (address_is_wildcard(&settings->connect) || !settings->connect.port)
		return sgen_fail(error, -EINVAL,
				 "'%.48s' needs an address, and a port other than 0",
				 options->connect);
	return 0;
}

static int fit_frame(struct traffic *traffic, struct sgen_error *error)
{
	struct sgen_settings *settings = traffic->settings;
	u8 family = settings->connect.family ?: settings->listen.family;

	if (settings->role == SGEN_SINK)
		return 0;
	if (traffic->options->frame_size && family == SGEN_FAMILY_ANY)
		return sgen_fail(error, -EINVAL,
				 "--frame-size depends on the family; add -4 or -6");
	return fit_frame_size(traffic->options->frame_size, settings, family == SGEN_FAMILY_IPV6,
			      error);
}

static void note_intervals(struct traffic *traffic)
{
	struct interval interval = { .present = true };
	struct end_interval *own = traffic->sends ? &interval.sender : &interval.receiver;

	while (meter_interval(&traffic->meter, own)) {
		if (traffic->options->format == FORMAT_TEXT)
			print_interval("", own, traffic->options->test.interval_ns);
		keep_interval(&traffic->intervals, &interval);
	}
}

/* Returns once the flow has ended, or can no longer be read. */
static int follow(struct traffic *traffic, struct sgen_error *error)
{
	struct meter *meter = &traffic->meter;
	struct pollfd fds[] = {
		{ meter->engine->wake_fd, POLLIN },
		{ interrupt_fd(), POLLIN },
		{ traffic->iperf2.finals, POLLIN },
	};

	for (;;) {
		if (meter_sample(meter, error))
			return error->code;
		note_intervals(traffic);
		if (meter_is_over(meter))
			return 0;
		poll_until(fds, ARRAY_SIZE(fds), meter_due(meter));
		if (fds[2].revents)
			iperf2_answer(&traffic->iperf2, meter);
		if (fds[1].revents) {
			meter_stop(meter);
			fds[1].fd = -1;
		}
	}
}

static void announce(const struct traffic *traffic, const struct engine_ops *engine)
{
	const struct sgen_settings *settings = traffic->settings;
	const char *protocol = sgen_protocol_name(settings->protocol);
	bool sends = settings->role == SGEN_SEND;
	char address[SGEN_ADDRESS_TEXT];

	if (traffic->options->format != FORMAT_TEXT)
		return;
	if (settings->listen.family)
		printf("listening on %s to %s %s", sgen_address_format(&settings->listen, address),
		       sends ? "send" : "sink", protocol);
	else
		printf("%s %s %s %s", sends ? "sending" : "sinking", protocol,
		       sends ? "to" : "from", sgen_address_format(&settings->connect, address));
	printf(", %s engine\n", engine->name);
	fflush(stdout);
}

static int start(struct traffic *traffic, const struct engine_ops *engine, struct sgen_error *error)
{
	struct sgen_settings *settings = traffic->settings;
	bool awaits_hellos = settings->listen.family && !sgen_protocol_of(settings)->connects &&
			     settings->role == SGEN_SEND;
	struct sockets sockets;
	int err;

	if (settings->connect.family)
		err = dial_any(settings, &traffic->addresses, &sockets, error) ?:
			      fit_frame(traffic, error);
	else
		err = dial_listen(settings, &sockets, error);
	if (!err && awaits_hellos) {
		announce(traffic, engine);
		err = dial_answer(settings, &sockets, error);
	}
	if (!err)
		err = iperf2_begin(&traffic->iperf2, settings, &sockets, error);
	if (!err)
		err = meter_start_with_snapshot(&traffic->meter, engine, settings, &sockets,
						traffic->options->test.interval_ns, true,
						traffic->options->test.tracing, error);
	if (!err && !awaits_hellos)
		announce(traffic, engine);
	return err;
}

static int check(struct traffic *traffic, struct sgen_error *error)
{
	const struct sgen_settings *settings = traffic->settings;

	if (place_operand(traffic->options, error) || find_addresses(traffic, error) ||
	    fit_frame(traffic, error) || sgen_settings_check(settings, false, error))
		return error->code == -EHOSTUNREACH ? EXIT_FAILED : EXIT_USAGE;
	if (settings->persist && !sgen_protocol_of(settings)->connects &&
	    settings->role == SGEN_SEND) {
		sgen_fail(error, -EINVAL,
			  "a udp sender can persist only as a flow made in configfs");
		return EXIT_USAGE;
	}
	return 0;
}

static void measure(struct traffic *traffic, struct run *run, struct sgen_error *error)
{
	struct direction *direction = direction_list_append(&run->directions);
	struct flow_result *own = traffic->sends ? &direction->sender : &direction->receiver;
	struct flow_result reported;

	direction->intervals.present = true;
	traffic->intervals.direction = direction;
	traffic->intervals.most = keeps_details(traffic->options) ? INTERVALS_KEPT : 0;
	follow(traffic, error);
	reported = iperf2_end(&traffic->iperf2, &traffic->meter);
	if (!error->code)
		meter_judge(&traffic->meter, error);
	*own = meter_result(&traffic->meter);
	direction->streams = meter_streams(&traffic->meter);
	sizes_add_losses(direction, &direction->streams, traffic->settings);
	datapath_describe(direction);
	dead_time_add(direction, traffic->settings);
	packets_describe(direction);
	if (reported.present)
		direction->receiver = reported;
	bottleneck_add(direction, traffic->settings);
	if (traffic->options->format != FORMAT_TEXT)
		return;
	if (is_brief(traffic->options)) {
		print_brief(run, NULL, error->code);
		return;
	}
	print_summary(own, traffic->sends);
	print_span(own, &direction->streams);
	print_stall("  ", direction, "\n");
	if (reported.present)
		iperf2_print_report(&reported);
	print_findings(direction);
}

static int run_traffic(struct options *options, struct document *document, struct sgen_error *error)
{
	struct traffic traffic = {
		.options = options,
		.settings = &options->test.settings,
		.sends = options->test.settings.role == SGEN_SEND,
	};
	const struct engine_ops *engine;
	struct sgen_error note;
	struct run *run;
	int status;

	status = check(&traffic, error);
	if (status)
		return status;
	engine = engine_choose(options->test.engines[NEAR], traffic.settings, &note, error);
	if (!engine)
		return error->code == -ENXIO ? EXIT_USAGE : EXIT_CANNOT_RUN;
	if (note.code)
		warn("%s", note.text);
	interrupt_fd();
	allow_files(FILES_FOR_A_STREAM * traffic.settings->streams);
	if (start(&traffic, engine, error))
		return status_of(error);

	run = run_list_append(&document->runs);
	run->settings = settings_as_text(traffic.settings);
	run->labels = text_map_copy(&options->labels);
	measure(&traffic, run, error);
	meter_destroy(&traffic.meter);
	return error->code ? EXIT_FAILED : EXIT_MEASURED;
}

static int run_sink(struct options *options, struct document *document, struct sgen_error *error)
{
	options->test.settings.role = SGEN_SINK;
	return run_traffic(options, document, error);
}

const struct command send_command = {
	.name = "send",
	.operands = "ADDR:PORT",
	.summary = "send to any receiver, and report local statistics",
	.kind = FOR_ALONE,
	.run = run_traffic,
};

const struct command sink_command = {
	.name = "sink",
	.operands = "[ADDR]:PORT",
	.summary = "receive from any sender, and report local statistics",
	.kind = FOR_ALONE,
	.run = run_sink,
};
