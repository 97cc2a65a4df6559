// SPDX-License-Identifier: GPL-2.0
#include "amounts.h"

#define AT(field) offsetof(struct options, field)

int options_set(struct options *options, enum sgen_setting_id id, const char *text,
		struct sgen_error *error)
{
	if (id == SGEN_SETTING_rate)
		options->stream_rate = 0;
	if (id == SGEN_SETTING_payload)
		options->test.payload_given = true;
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

static int take_format(struct options *options, const struct flag *flag, const char *text,
		       struct sgen_error *error)
{
	if (options->format && options->format != flag->target)
		return sgen_fail(error, -EINVAL,
				 "choose one of -J, --json-stream, --csv and --ktap");
	options->format = flag->target;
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
	{ 'u', "udp", NULL, FOR_TRAFFIC, "--protocol udp",
	  take_setting, SGEN_SETTING_protocol, .implies = "udp" },
	{ 't', "time", "TIME", FOR_TRAFFIC, "--duration",
	  take_setting, SGEN_SETTING_duration, .sweeps = true },
	{ 'n', NULL, "SIZE", FOR_TRAFFIC, "--bytes", take_setting, SGEN_SETTING_bytes },
	{ 'k', NULL, "N", FOR_TRAFFIC, "--count", take_setting, SGEN_SETTING_count },
	{ 'l', "length", "SIZE", FOR_TRAFFIC, "--size",
	  take_setting, SGEN_SETTING_size, .sweeps = true },
	{ 0, "frame-size", "SIZE", FOR_TRAFFIC, "--size, as an Ethernet frame's: 64 to 1518",
	  take_limit, AT(frame_size), SGEN_UNIT_SIZE, .sweeps = true },
	{ 'b', "bitrate", "RATE", FOR_TRAFFIC, "--rate, but for each stream",
	  take_setting, SGEN_SETTING_rate, .sweeps = true },
	{ 'P', "parallel", "N", FOR_TRAFFIC, "--streams",
	  take_setting, SGEN_SETTING_streams, .sweeps = true },
	{ 'B', NULL, "ADDR", FOR_ALONE | FOR_ONE_PEER | FOR_SERVE, "--bind",
	  take_setting, SGEN_SETTING_bind },
	{ 'w', "window", "SIZE", FOR_TRAFFIC, "--sndbuf and --rcvbuf",
	  take_setting, SGEN_SETTING_sndbuf, .sweeps = true },
	{ 'C', NULL, "NAME", FOR_TRAFFIC, "--congestion", take_setting, SGEN_SETTING_congestion },
	{ 'N', NULL, NULL, FOR_TRAFFIC, "--nodelay",
	  take_setting, SGEN_SETTING_nodelay, .implies = "1" },
	{ 'M', NULL, "SIZE", FOR_TRAFFIC, "--mss", take_setting, SGEN_SETTING_mss },
	{ 'S', NULL, "N", FOR_TRAFFIC, "--tos", take_setting, SGEN_SETTING_tos },
	{ 'p', "port", "PORT", FOR_ALONE | FOR_ONE_PEER | FOR_SERVE,
	  "the port, where the address has none", take_port },
	{ '4', NULL, NULL, FOR_TRAFFIC | FOR_SERVE, "IPv4 only", take_family, AF_INET },
	{ '6', NULL, NULL, FOR_TRAFFIC | FOR_SERVE, "IPv6 only", take_family, AF_INET6 },

	{ 'R', "reverse", NULL, FOR_ONE_PEER, "the peer sends", take_switch, AT(test.reverse) },
	{ 0, "bidir", NULL, FOR_RUN, "both ends send", take_switch, AT(test.bidir) },
	{ 0, "rr", NULL, FOR_PEERS, "time round trips of --size and --reply-size",
	  take_setting, SGEN_SETTING_role, .implies = "request" },
	{ 'O', "omit", "TIME", FOR_PEERS, "warm up for this long first",
	  take_amount, AT(test.warm_up_ns), SGEN_UNIT_TIME, .sweeps = true },
	{ 0, "repeat", "N", FOR_PEERS, "runs, for a median and spread (1; compare: 5)",
	  take_times, AT(repeat) },
	{ 0, "sweep", "NAME=A,B", FOR_SWEEPS, "a run for each value of a setting", take_sweep },
	{ 0, "lossless", NULL, FOR_RUN, "search for the highest datagram rate without loss",
	  take_switch, AT(lossless) },
	{ 0, "resolution", "PERCENT", FOR_RUN, "of that search (1)",
	  take_inner_percent, AT(resolution_percent) },
	{ 0, "receiver", "PEER", FOR_MATRIX, "receive only here; the operands then only send",
	  take_receiver },
	{ 0, "at-once", NULL, FOR_MATRIX, "all pairs together, not in turn",
	  take_switch, AT(at_once) },
	{ 0, "engine", "NAME", FOR_ALONE | FOR_SWEEPS | FOR_SERVE,
	  "auto, kernel, user or plain (auto)", take_engine, NEAR, .sweeps = true },
	{ 0, "peer-engine", "NAME", FOR_PEERS, "the same for the peer",
	  take_engine, FAR, .sweeps = true },
	{ 0, "peer-datapath", "NAME", FOR_PEERS, "--datapath for the peer: socket, ip or driver",
	  take_peer_datapath, .sweeps = true },
	{ 0, "peer-cpus", "LIST", FOR_PEERS, "--cpus for an ssh: or netns: peer",
	  take_text, AT(test.peer_cpus), .sweeps = true },
	{ 0, "peer-device", "NAME", FOR_PEERS, "--device, likewise",
	  take_text, AT(test.peer_device), .sweeps = true },
	{ 0, "to", "ADDR", FOR_ONE_PEER, "its address for data", take_text, AT(to) },
	{ 0, "loop", "DEV,DEV", FOR_ONE_PEER, "in place of PEER: two cabled ports of this machine",
	  take_text, AT(loop) },
	{ 0, "observe", "PEER", FOR_ONE_PEER, "add the facts of a router on the path",
	  take_observer },
	{ 0, "peer-program", "PATH", FOR_PEERS, "what ssh runs there (sockgen)",
	  take_text, AT(peer_program) },
	{ 0, "data-ports", "A-B", FOR_PEERS | FOR_SERVE, "the far end's ports for data (5302-5365)",
	  take_ports },
	{ 0, "key-file", "PATH", FOR_ONE_PEER | FOR_SERVE, "a secret that both ends share",
	  take_text, AT(key_file) },
	{ 0, "timeout", "TIME", FOR_PEERS | FOR_SERVE, "give a silent peer up after this (15s)",
	  take_silence, AT(timeout_ns), SGEN_UNIT_TIME },
	{ 0, "timeout", "TIME", FOR_WAIT, "give up after this long",
	  take_limit, AT(timeout_ns), SGEN_UNIT_TIME },

	{ 0, "allow", "NETS", FOR_SERVE, "only these clients: 192.0.2.0/24,2001:db8::1",
	  take_allowed },
	{ 0, "allow-driver", NULL, FOR_SERVE, "let clients use datapath driver, past the firewall",
	  take_switch, AT(guard.allows_driver) },
	{ 0, "max-duration", "TIME", FOR_SERVE, "of a test (1h)",
	  take_limit, AT(guard.max_duration_ns), SGEN_UNIT_TIME },
	{ 0, "max-rate", "RATE", FOR_SERVE, "that it sends to a client (0, for none)",
	  take_amount, AT(guard.max_rate), SGEN_UNIT_RATE },
	{ 0, "max-streams", "N", FOR_SERVE, "of a client, both ways together (512)",
	  take_limit, AT(guard.max_streams), SGEN_UNIT_COUNT },
	{ 0, "max-clients", "N", FOR_SERVE, "at once (16)",
	  take_times, AT(guard.max_clients), SGEN_UNIT_COUNT },
	{ 0, "max-memory", "SIZE", FOR_SERVE, "in socket buffers that a client asks for (256M)",
	  take_limit, AT(guard.max_memory), SGEN_UNIT_SIZE },
	{ 0, "max-size", "SIZE", FOR_SERVE, "of a message (1M)",
	  take_limit, AT(guard.max_size), SGEN_UNIT_SIZE },

	{ 0, "min-rate", "RATE", FOR_SWEEPS, "exit 3 if less is received",
	  take_threshold, AT(thresholds.min_rate), SGEN_UNIT_RATE },
	{ 0, "max-loss", "PERCENT", FOR_SWEEPS, "exit 3 if more is lost",
	  take_percent, AT(thresholds.max_loss_percent) },
	{ 0, "max-p99", "TIME", FOR_SWEEPS, "exit 3 if round trips are slower",
	  take_threshold, AT(thresholds.max_p99_ns), SGEN_UNIT_TIME },
	{ 0, "max-stall", "TIME", FOR_SWEEPS, "exit 3 if data stops for longer",
	  take_threshold, AT(thresholds.max_stall_ns), SGEN_UNIT_TIME },

	{ 0, "confidence", "PERCENT", FOR_DIFF, "that all the intervals hold together (95)",
	  take_inner_percent, AT(confidence_percent) },
	{ 0, "tolerance", "PERCENT", FOR_DIFF, "a smaller change is no regression (1)",
	  take_percent, AT(tolerance_percent) },
	{ 'o', "output", "PAGE", FOR_REPORT, "the HTML file to write", take_text, AT(page) },
	{ 0, "title", "TEXT", FOR_REPORT, "of the page", take_text, AT(title) },
	{ 0, "by", "ROWS[,COLUMNS]", FOR_REPORT, "tabulate by these labels, or by sender.driver...",
	  take_text, AT(group_by) },

	{ 'i', "interval", "TIME", FOR_TRAFFIC, "between lines (1s); 0 for none",
	  take_interval, AT(test.interval_ns), SGEN_UNIT_TIME },
	{ 0, "label", "KEY=VALUE", FOR_TRAFFIC, "to keep with the results", take_label },
	{ 0, "save", "FILE", FOR_TRAFFIC, "keep the results, for diff and report",
	  take_text, AT(save) },
	{ 'J', "json", NULL, FOR_TRAFFIC | FOR_SHOW | FOR_DIFF, "print one JSON document",
	  take_format, FORMAT_JSON },
	{ 0, "json-stream", NULL, FOR_ONE_PEER, "print JSON lines while running",
	  take_format, FORMAT_LINES },
	{ 0, "csv", NULL, FOR_PEERS | FOR_REPORT, "print a row for each run and direction",
	  take_format, FORMAT_CSV },
	{ 0, "ktap", NULL, FOR_SWEEPS, "print KTAP", take_format, FORMAT_KTAP },
	{ 'h', "help", NULL, ~0U, "print this", take_switch, AT(help) },
	{},
	/* clang-format on */
};

static_assert(ARRAY_SIZE(flags) <= FLAGS_MAX, "raise FLAGS_MAX");
