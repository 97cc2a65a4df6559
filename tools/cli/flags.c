// SPDX-License-Identifier: GPL-2.0
#include "agent/dscp.h"
#include "amounts.h"
#include "plan.h"
#include "runner/configure.h"

#define AT(field) offsetof(struct options, field)

int options_set(struct options *options, enum sgen_setting_id id, const char *text,
		struct sgen_error *error)
{
	if (id == SGEN_SETTING_rate)
		options->stream_rate = 0;
	if (id == SGEN_SETTING_payload)
		options->test.payload_given = true;
	if (id == SGEN_SETTING_protocol)
		options->test.protocol_given = true;
	if (id == SGEN_SETTING_reply_timeout)
		options->test.reply_timeout_given = true;
	if (id == SGEN_SETTING_connect)
		options->connect = text;
	else if (id == SGEN_SETTING_listen)
		options->listen = text;
	else if (id == SGEN_SETTING_bind)
		options->bind = text;
	else
		return sgen_setting_parse(&options->test.settings, id, text, error);
	return 0;
}

static int take_setting(struct options *options, const struct flag *flag, const char *text,
			struct sgen_error *error)
{
	int err = options_set(options, flag->target, flag->implies ?: text, error);

	if (flag->letter == 'b')
		options->stream_rate = options->test.settings.rate;
	if (flag->letter == 'w' && !err)
		err = options_set(options, SGEN_SETTING_rcvbuf, text, error);
	return err;
}

static int take_crr(struct options *options, const struct flag *flag, const char *text,
		    struct sgen_error *error)
{
	options->test.settings.role = SGEN_REQUEST;
	options->test.settings.reconnect = options->test.settings.reconnect ?: 1;
	return 0;
}

static int take_switch(struct options *options, const struct flag *flag, const char *text,
		       struct sgen_error *error)
{
	*(bool *)field_of(options, flag) = true;
	return 0;
}

static int take_text(struct options *options, const struct flag *flag, const char *text,
		     struct sgen_error *error)
{
	*(const char **)field_of(options, flag) = text;
	return 0;
}

static int take_family(struct options *options, const struct flag *flag, const char *text,
		       struct sgen_error *error)
{
	options->family = flag->target;
	return 0;
}

static int take_engine(struct options *options, const struct flag *flag, const char *text,
		       struct sgen_error *error)
{
	return engine_parse(text, &options->test.engines[flag->target], error);
}

static int take_peer_datapath(struct options *options, const struct flag *flag, const char *text,
			      struct sgen_error *error)
{
	struct sgen_settings parsed;

	if (sgen_setting_parse(&parsed, SGEN_SETTING_datapath, text, error))
		return error->code;
	options->test.peer_datapath = parsed.datapath;
	options->peer_datapath_given = true;
	return 0;
}

static int take_tracing(struct options *options, const struct flag *flag, const char *text,
			struct sgen_error *error)
{
	return drop_tracing_parse(text, &options->test.tracing, error);
}

static int take_dscp(struct options *options, const struct flag *flag, const char *text,
		     struct sgen_error *error)
{
	return dscp_parse(text, field_of(options, flag), error);
}

static int take_format(struct options *options, const struct flag *flag, const char *text,
		       struct sgen_error *error)
{
	if (options->format && options->format != flag->target)
		return sgen_fail(error, -EINVAL,
				 "choose one of -J, --json-stream, --csv, --ktap and --tap");
	options->format = flag->target;
	return 0;
}

static int take_form(struct options *options, const struct flag *flag, const char *text,
		     struct sgen_error *error)
{
	options->form = flag->target;
	return 0;
}

static int take_label(struct options *options, const struct flag *flag, const char *text,
		      struct sgen_error *error)
{
	struct text label = text_mended(text);
	char *value = label.chars, *key = strsep(&value, "=");
	/* A key that had to be mended could not be told from another. */
	bool valid = value && *key && !strncmp(text, key, strlen(key));

	if (valid)
		text_set(text_map_put(&options->labels, key), value);
	text_free(&label);
	return valid ? 0 : sgen_fail(error, -EINVAL, "label: '%.40s' is not KEY=VALUE", text);
}

static int take_allowed(struct options *options, const struct flag *flag, const char *text,
			struct sgen_error *error)
{
	return guard_allow(&options->guard, text, error);
}

static int append(const char **list, unsigned int most, const struct flag *flag, const char *text,
		  struct sgen_error *error)
{
	unsigned int i;

	for (i = 0; i < most; i++) {
		if (!list[i]) {
			list[i] = text;
			return 0;
		}
	}
	return sgen_fail(error, -E2BIG, "%s: the most is %u", flag->name, most);
}

static int take_observer(struct options *options, const struct flag *flag, const char *text,
			 struct sgen_error *error)
{
	return append(options->observers, OBSERVERS_MAX, flag, text, error);
}

static int take_sweep(struct options *options, const struct flag *flag, const char *text,
		      struct sgen_error *error)
{
	return append(options->sweeps, SWEEPS_MAX, flag, text, error);
}

static int take_device_setting(struct options *options, const struct flag *flag, const char *text,
			       struct sgen_error *error)
{
	const char **list = options->test.device_settings[flag->target], **earlier;
	struct assignment new, old;

	if (assignment_parse(text, &new, error))
		return error->code;
	for (earlier = list; *earlier; earlier++)
		if (!assignment_parse(*earlier, &old, error) && !strcmp(old.name, new.name) &&
		    !strcmp(old.device, new.device))
			return sgen_fail(error, -EINVAL, "%s: %s is given twice", flag->name,
					 new.name);
	return append(list, DEVICE_SETTINGS_MAX, flag, text, error);
}

static int take_load(struct options *options, const struct flag *flag, const char *text,
		     struct sgen_error *error)
{
	struct sgen_settings parsed;

	if (load_parse(options->command, text, &parsed, error) < 0)
		return error->code;
	return append(options->test.load, LOAD_SETTINGS_MAX, flag, text, error);
}

static int take_cases(struct options *options, const struct flag *flag, const char *text,
		      struct sgen_error *error)
{
	return append(field_of(options, flag), CASE_LISTS_MAX, flag, text, error);
}

static int take_receiver(struct options *options, const struct flag *flag, const char *text,
			 struct sgen_error *error)
{
	return append(options->receivers, MATRIX_PEERS_MAX, flag, text, error);
}

enum sgen_setting_id flag_setting(const struct flag *flag)
{
	return flag->take == take_setting ? flag->target : SGEN_SETTINGS;
}

const char *flag_value(struct options *options, const struct flag *flag, const char *text,
		       char room[SGEN_SETTING_TEXT])
{
	if (flag->take == take_setting)
		return sgen_setting_format(&options->test.settings, flag->target, room);
	if (flag->unit)
		return sgen_quantity_format(flag->unit, *(u64 *)field_of(options, flag), room);
	return text;
}

/* The letters mean what iperf3's do. */
const struct flag flags[] = {
	/* clang-format off */
	{ 'u', "udp", NULL, FOR_TRAFFIC, "use UDP; same as --protocol udp",
	  take_setting, SGEN_SETTING_protocol, .implies = "udp" },
	{ 't', "time", "TIME", FOR_TRAFFIC, "how long to run; same as --duration",
	  take_setting, SGEN_SETTING_duration, .sweeps = true },
	{ 'n', NULL, "SIZE", FOR_TRAFFIC, "stop after this many bytes; same as --bytes",
	  take_setting, SGEN_SETTING_bytes },
	{ 'k', NULL, "N", FOR_TRAFFIC, "stop after N datagrams or sends; same as --count",
	  take_setting, SGEN_SETTING_count },
	{ 'l', "length", "SIZE", FOR_TRAFFIC, "bytes per send call or datagram; same as --size",
	  take_setting, SGEN_SETTING_size, .sweeps = true },
	{ 0, "frame-size", "SIZE", FOR_TRAFFIC,
	  "UDP size as an Ethernet frame with FCS, such as 64",
	  take_limit, AT(frame_size), SGEN_UNIT_SIZE, .sweeps = true },
	{ 'b', "bitrate", "RATE", FOR_TRAFFIC,
	  "target bit/s or pps per stream; --rate is the total",
	  take_setting, SGEN_SETTING_rate, .sweeps = true },
	{ 'P', "parallel", "N", FOR_TRAFFIC, "number of parallel streams; same as --streams",
	  take_setting, SGEN_SETTING_streams, .sweeps = true },
	{ 'B', NULL, "ADDR", FOR_ALONE | FOR_ONE_PEER | FOR_SERVE | FOR_QUALIFY,
	  "local address to use; same as --bind", take_setting, SGEN_SETTING_bind },
	{ 'w', "window", "SIZE", FOR_TRAFFIC, "socket buffer size; sets --sndbuf and --rcvbuf",
	  take_setting, SGEN_SETTING_sndbuf, .sweeps = true },
	{ 'C', NULL, "NAME", FOR_TRAFFIC, "TCP congestion control; same as --congestion",
	  take_setting, SGEN_SETTING_congestion },
	{ 'N', NULL, NULL, FOR_TRAFFIC, "disable Nagle's algorithm; same as --nodelay",
	  take_setting, SGEN_SETTING_nodelay, .implies = "1" },
	{ 'M', NULL, "SIZE", FOR_TRAFFIC, "TCP maximum segment size; same as --mss",
	  take_setting, SGEN_SETTING_mss },
	{ 'S', NULL, "N", FOR_TRAFFIC, "IPv4 TOS or IPv6 traffic class; same as --tos",
	  take_setting, SGEN_SETTING_tos },
	{ 0, "dscp", "CLASS", FOR_TRAFFIC, "DSCP, as a number or a name such as EF",
	  take_dscp, AT(test.settings.tos), .sweeps = true },
	{ 'p', "port", "PORT", FOR_ALONE | FOR_ONE_PEER | FOR_SERVE | FOR_QUALIFY,
	  "port to use if the address does not include one", take_port },
	{ '4', NULL, NULL, FOR_TRAFFIC | FOR_SERVE | FOR_QUALIFY,
	  "use IPv4 only", take_family, AF_INET },
	{ '6', NULL, NULL, FOR_TRAFFIC | FOR_SERVE | FOR_QUALIFY,
	  "use IPv6 only", take_family, AF_INET6 },

	{ 'R', "reverse", NULL, FOR_ONE_PEER, "the remote host sends, and the local host receives",
	  take_switch, AT(test.reverse) },
	{ 0, "bidir", NULL, FOR_RUN, "send in both directions at once",
	  take_switch, AT(test.bidir) },
	{ 0, "rr", NULL, FOR_PEERS, "request/response latency; see --size and --reply-size",
	  take_setting, SGEN_SETTING_role, .implies = "request" },
	{ 0, "crr", NULL, FOR_PEERS, "connection rate; same as --rr --reconnect 1", take_crr },
	{ 0, "under-load", NULL, FOR_RUN, "with --rr: latency when idle, then beside bulk TCP",
	  take_switch, AT(test.under_load) },
	{ 0, "load", "NAME=VALUE", FOR_RUN, "a setting of that load, as in rate=50M", take_load },
	{ 'O', "omit", "TIME", FOR_PEERS, "run a warm-up of this length, which is not counted",
	  take_amount, AT(test.warm_up_ns), SGEN_UNIT_TIME, .sweeps = true },
	{ 0, "repeat", "N", FOR_PEERS, "run N times, for a median and range (1; compare: 5)",
	  take_times, AT(repeat) },
	{ 0, "sweep", "NAME=A,B", FOR_SWEEPS, "run once for each value of a setting or set:NAME",
	  take_sweep },
	{ 0, "set", "NAME=VALUE", FOR_ONE_PEER | FOR_QUALIFY,
	  "change the local NIC for the test, as in tso=off", take_device_setting, NEAR },
	{ 0, "peer-set", "NAME=VALUE", FOR_ONE_PEER | FOR_QUALIFY,
	  "the same for the NIC of an ssh:, netns: or --loop peer", take_device_setting, FAR },
	{ 0, "lossless", NULL, FOR_RUN, "search for the highest throughput with no datagram loss",
	  take_switch, AT(lossless) },
	{ 0, "resolution", "PERCENT", FOR_RUN, "precision of the --lossless search (1)",
	  take_inner_percent, AT(resolution_percent) },
	{ 0, "receiver", "PEER", FOR_MATRIX,
	  "a host that only receives; the operands then only send", take_receiver },
	{ 0, "at-once", NULL, FOR_MATRIX, "run all pairs in parallel instead of one at a time",
	  take_switch, AT(at_once) },
	{ 0, "engine", "NAME", FOR_ALONE | FOR_SWEEPS | FOR_SERVE | FOR_QUALIFY,
	  "local engine: auto, kernel, user or plain (auto)", take_engine, NEAR, .sweeps = true },
	{ 0, "peer-engine", "NAME", FOR_PEERS | FOR_QUALIFY,
	  "remote engine: auto, kernel, user or plain",
	  take_engine, FAR, .sweeps = true },
	{ 0, "peer-datapath", "NAME", FOR_PEERS, "remote UDP datapath: socket, ip or driver",
	  take_peer_datapath, .sweeps = true },
	{ 0, "peer-cpus", "LIST", FOR_PEERS | FOR_QUALIFY,
	  "CPUs for the worker threads of an ssh: or netns: peer",
	  take_text, AT(test.peer_cpus), .sweeps = true },
	{ 0, "peer-device", "NAME", FOR_PEERS | FOR_QUALIFY,
	  "interface or VRF that an ssh: or netns: peer binds to",
	  take_text, AT(test.peer_device), .sweeps = true },
	{ 0, "to", "ADDR", FOR_ONE_PEER, "address of an ssh: or netns: peer for the test traffic",
	  take_text, AT(to) },
	{ 0, "loop", "DEV,DEV", FOR_ONE_PEER | FOR_QUALIFY,
	  "test two local ports cabled together, instead of PEER", take_text, AT(loop) },
	{ 0, "observe", "PEER", FOR_ONE_PEER, "also collect the counters of a router on the path",
	  take_observer },
	{ 0, "drop-reasons", "WHEN", FOR_TRAFFIC,
	  "trace the kernel's drops: auto, all or off (auto)", take_tracing },
	{ 0, "peer-program", "PATH", FOR_PEERS | FOR_QUALIFY,
	  "command that ssh runs on the remote host (sockgen)", take_text, AT(peer_program) },
	{ 0, "deploy", NULL, FOR_PEERS | FOR_QUALIFY,
	  "copy the static program to an ssh: peer for the test",
	  take_switch, AT(deploy) },
	{ 0, "data-ports", "A-B", FOR_PEERS | FOR_SERVE | FOR_QUALIFY,
	  "listening ports for the test traffic (5302-5365)", take_ports },
	{ 0, "key-file", "PATH", FOR_ONE_PEER | FOR_SERVE | FOR_QUALIFY,
	  "file with a shared secret that authenticates the client", take_text, AT(key_file) },
	{ 0, "timeout", "TIME", FOR_PEERS | FOR_SERVE,
	  "abort if the control connection is idle this long (15s)",
	  take_silence, AT(timeout_ns), SGEN_UNIT_TIME },
	{ 0, "timeout", "TIME", FOR_WAIT, "stop waiting and fail after this long",
	  take_limit, AT(timeout_ns), SGEN_UNIT_TIME },

	{ 0, "to", "ADDR[,ADDR]", FOR_QUALIFY,
	  "IPv4 and IPv6 address of an ssh: or netns: peer", take_text, AT(to) },
	{ 0, "list", NULL, FOR_QUALIFY, "list the cases", take_switch, AT(qualify.list) },
	{ 0, "only", "CASES", FOR_QUALIFY, "run only these cases: sizes,load-*",
	  take_cases, AT(qualify.only) },
	{ 0, "skip", "CASES", FOR_QUALIFY, "leave these cases out", take_cases, AT(qualify.skip) },
	{ 0, "seed", "N", FOR_QUALIFY, "mix the changes at random, and shrink any failure",
	  take_text, AT(qualify.seed) },
	{ 't', "time", "TIME", FOR_QUALIFY, "how long --seed mixes the changes (60s)",
	  take_limit, AT(qualify.mix_ns), SGEN_UNIT_TIME },
	{ 0, "replay", "CHANGES", FOR_QUALIFY,
	  "make these changes under load: ring-tx=64,link=flap",
	  take_text, AT(qualify.replay) },
	{ 0, "force", NULL, FOR_QUALIFY, "test a device that carries the default route or ssh",
	  take_switch, AT(qualify.force) },

	{ 0, "allow", "NETS", FOR_SERVE, "accept only these clients: 192.0.2.0/24,2001:db8::1",
	  take_allowed },
	{ 0, "allow-driver", NULL, FOR_SERVE,
	  "allow the driver datapath, which bypasses the firewall",
	  take_switch, AT(guard.allows_driver) },
	{ 0, "max-duration", "TIME", FOR_SERVE, "longest test that a client may run (1h)",
	  take_limit, AT(guard.max_duration_ns), SGEN_UNIT_TIME },
	{ 0, "max-rate", "RATE", FOR_SERVE,
	  "highest bitrate sent to one client; 0 is unlimited (0)",
	  take_amount, AT(guard.max_rate), SGEN_UNIT_RATE },
	{ 0, "max-streams", "N", FOR_SERVE,
	  "most streams per client, both directions together (512)",
	  take_limit, AT(guard.max_streams), SGEN_UNIT_COUNT },
	{ 0, "max-clients", "N", FOR_SERVE, "most clients served at once (16)",
	  take_times, AT(guard.max_clients), SGEN_UNIT_COUNT },
	{ 0, "max-memory", "SIZE", FOR_SERVE, "most socket buffer memory per client (256M)",
	  take_limit, AT(guard.max_memory), SGEN_UNIT_SIZE },
	{ 0, "max-size", "SIZE", FOR_SERVE, "largest send call, request or reply (1M)",
	  take_limit, AT(guard.max_size), SGEN_UNIT_SIZE },

	{ 0, "min-rate", "RATE", FOR_SWEEPS, "exit 3 if the received throughput is lower",
	  take_threshold, AT(thresholds.min_rate), SGEN_UNIT_RATE },
	{ 0, "min-connections", "N", FOR_SWEEPS, "exit 3 if --crr completes fewer in a second",
	  take_threshold, AT(thresholds.min_connections), SGEN_UNIT_COUNT },
	{ 0, "max-loss", "PERCENT", FOR_SWEEPS, "exit 3 if more datagrams or connections are lost",
	  take_percent, AT(thresholds.max_loss_percent) },
	{ 0, "max-p99", "TIME", FOR_SWEEPS, "exit 3 if the 99th percentile --rr latency is higher",
	  take_threshold, AT(thresholds.max_p99_ns), SGEN_UNIT_TIME },
	{ 0, "max-added-delay", "TIME", FOR_RUN,
	  "exit 3 if --under-load raises the median by more",
	  take_threshold, AT(thresholds.max_added_delay_ns), SGEN_UNIT_TIME },
	{ 0, "max-stall", "TIME", FOR_SWEEPS, "exit 3 if the traffic stalls for longer",
	  take_threshold, AT(thresholds.max_stall_ns), SGEN_UNIT_TIME },

	{ 0, "confidence", "PERCENT", FOR_DIFF,
	  "joint confidence level of all the comparisons (95)",
	  take_inner_percent, AT(confidence_percent) },
	{ 0, "tolerance", "PERCENT", FOR_DIFF, "smallest change that counts as a regression (1)",
	  take_percent, AT(tolerance_percent) },
	{ 'o', "output", "PAGE", FOR_REPORT, "HTML file to write", take_text, AT(page) },
	{ 0, "title", "TEXT", FOR_REPORT, "title of the HTML page", take_text, AT(title) },
	{ 0, "by", "ROWS[,COLUMNS]", FOR_REPORT,
	  "tabulate by label, setting or key such as sender.driver", take_text, AT(group_by) },

	{ 'i', "interval", "TIME", FOR_TRAFFIC,
	  "time between periodic reports; 0 disables them (1s)",
	  take_interval, AT(test.interval_ns), SGEN_UNIT_TIME },
	{ 0, "label", "KEY=VALUE", FOR_TRAFFIC | FOR_QUALIFY,
	  "store a label of your own with the results",
	  take_label },
	{ 0, "save", "FILE", FOR_TRAFFIC | FOR_QUALIFY,
	  "save the results as JSON, for diff and report",
	  take_text, AT(save) },
	{ 0, "brief", NULL, FOR_ALONE | FOR_RUN,
	  "print the result in six lines (default on a terminal)", take_form, FORM_BRIEF },
	{ 'v', "verbose", NULL, FOR_ALONE | FOR_RUN,
	  "print the result in full (default in a pipe or a file)", take_form, FORM_FULL },
	{ 'J', "json", NULL, FOR_TRAFFIC | FOR_SHOW | FOR_DIFF | FOR_QUALIFY,
	  "print the results as one JSON document", take_format, FORMAT_JSON },
	{ 0, "json-stream", NULL, FOR_ONE_PEER,
	  "print a JSON line for each interval, then the results", take_format, FORMAT_LINES },
	{ 0, "csv", NULL, FOR_PEERS | FOR_REPORT,
	  "print CSV, with a row for each run and direction", take_format, FORMAT_CSV },
	{ 0, "ktap", NULL, FOR_SWEEPS, "print KTAP, with a test case for each threshold",
	  take_format, FORMAT_KTAP },
	{ 0, "ktap", NULL, FOR_QUALIFY, "print KTAP, with a test for each case",
	  take_format, FORMAT_KTAP },
	{ 0, "tap", NULL, FOR_SWEEPS | FOR_QUALIFY, "print the tests of --ktap as TAP version 13",
	  take_format, FORMAT_TAP },
	{ 'h', "help", NULL, ~0U, "print this help", take_switch, AT(help) },
	{},
	/* clang-format on */
};

static_assert(ARRAY_SIZE(flags) <= FLAGS_MAX, "raise FLAGS_MAX");
