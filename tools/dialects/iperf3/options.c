// SPDX-License-Identifier: GPL-2.0
/* iperf3's options: what each does, and where its value goes */
#include "agent/dscp.h"
#include "options.h"

#define AT(field) offsetof(struct iperf3_options, field)
#define DAY_NS (86400ULL * NSEC_PER_SEC)
#define MINUTE_NS (60ULL * NSEC_PER_SEC)
/* TCP's own limits for keep-alives */
#define KEEP_SECONDS_MAX 32767
#define KEEP_PROBES_MAX 127

static void *field_of(const struct taking *taking)
{
	return (char *)taking->options + taking->option->offset;
}

static int number_in(const struct taking *taking, const char *text, enum sgen_unit unit, u64 least,
		     u64 most, u64 *value)
{
	return flag_number(iperf3_option_name(taking->option).text, text, unit, least, most, value,
			   taking->error);
}

static int take_number(const struct taking *taking, char *text)
{
	const struct iperf3_option *option = taking->option;

	return number_in(taking, text, option->unit, option->least, option->most, field_of(taking));
}

static int take_switch(const struct taking *taking, char *text)
{
	*(bool *)field_of(taking) = true;
	return 0;
}

static int take_text(const struct taking *taking, char *text)
{
	*(const char **)field_of(taking) = text;
	return 0;
}

static int take_nothing(const struct taking *taking, char *text)
{
	return 0;
}

static int take_xbind(const struct taking *taking, char *text)
{
	struct iperf3_options *options = taking->options;

	if (options->xbind_count == ARRAY_SIZE(options->xbind))
		return sgen_fail(taking->error, -EINVAL, "-X: give at most %u addresses",
				 options->xbind_count);
	options->xbind[options->xbind_count++] = text;
	return 0;
}

/* The parameter that lies at the option's offset says how to read it. */
static int take_param(const struct taking *taking, char *text)
{
	const struct iperf3_param *param = iperf3_param_table;

	while (AT(params) + param->offset != taking->option->offset)
		param++;
	if (param->kind == IPERF3_TEXT)
		return take_text(taking, text);
	if (param->kind > IPERF3_TEXT)
		return number_in(taking, text, param->unit, param->least, param->most,
				 field_of(taking));
	*(u64 *)field_of(taking) = 1;
	return 0;
}

/* Cut a "/NUMBER" off a rate, but not the "/s" of its unit.  Returns it, or NULL. */
static char *cut_divisor(char *text)
{
	char *slash = strrchr(text, '/');

	if (!slash || !(isdigit(slash[1]) || slash[1] == '.'))
		return NULL;
	*slash = '\0';
	return slash + 1;
}

static int take_rate(const struct taking *taking, char *text)
{
	const char *burst = cut_divisor(text);

	if (burst && flag_number("-b's burst", burst, SGEN_UNIT_COUNT, 1, IPERF3_BURST_MAX,
				 &taking->options->params.burst, taking->error))
		return taking->error->code;
	return take_param(taking, text);
}

static int take_rate_limit(const struct taking *taking, char *text)
{
	const char *span = cut_divisor(text);

	if (span &&
	    number_in(taking, span, SGEN_UNIT_TIME, 0, MINUTE_NS, &taking->options->rate_span_ns))
		return taking->error->code;
	return take_number(taking, text);
}

/* To iperf3, a number with a leading 0 is octal. */
static int take_c_number(const struct taking *taking, char *text)
{
	char decimal[SGEN_QUANTITY_TEXT];
	u64 value;

	if (*text == '0' && !kstrtou64(text, 8, &value))
		text = sgen_quantity_format(SGEN_UNIT_NUMBER, value, decimal);
	return take_param(taking, text);
}

static int take_dscp(const struct taking *taking, char *text)
{
	return dscp_parse(text, field_of(taking), taking->error);
}

static int take_gsro(const struct taking *taking, char *text)
{
	taking->options->params.gso = 1;
	taking->options->params.gro = 1;
	return 0;
}

static int take_no_pacing(const struct taking *taking, char *text)
{
	taking->options->params.fq_rate = 0;
	return 0;
}

static int take_device(const struct taking *taking, char *text)
{
	return sgen_setting_parse(&taking->local->settings, SGEN_SETTING_device, text,
				  taking->error);
}

static int take_bind(const struct taking *taking, char *text)
{
	taking->local->bind = text;
	return 0;
}

static int take_port(const struct taking *taking, char *text)
{
	return flag_port(taking->local, text, taking->error);
}

static int take_family(const struct taking *taking, char *text)
{
	taking->local->family = taking->option->letter == '4' ? AF_INET : AF_INET6;
	return 0;
}

static int take_format(const struct taking *taking, char *text)
{
	taking->options->unit = *text;
	if (*text && strchr("kmgtKMGT", *text))
		return 0;
	return sgen_fail(taking->error, -EINVAL, "-f: '%.40s' is not one of k m g t K M G T", text);
}

static int take_affinity(const struct taking *taking, char *text)
{
	const char *own = strsep(&text, ",");

	if (text && take_param(taking, text))
		return taking->error->code;
	return sgen_setting_parse(&taking->local->settings, SGEN_SETTING_cpus, own, taking->error);
}

static int take_timestamps(const struct taking *taking, char *text)
{
	taking->options->time_format = text ?: "%c ";
	return 0;
}

/* A part that is empty or 0 keeps its default. */
static int take_keep_alive(const struct taking *taking, char *text)
{
	u64 *keep = taking->options->keep_alive, value;
	const char *part;
	int i;

	for (i = 0; text && i < IPERF3_KEEP_PARTS; i++) {
		part = i == IPERF3_KEEP_PROBES ? text : strsep(&text, "/");
		if (number_in(taking, *part ? part : "0", SGEN_UNIT_NUMBER, 0,
			      i == IPERF3_KEEP_PROBES ? KEEP_PROBES_MAX : KEEP_SECONDS_MAX, &value))
			return taking->error->code;
		keep[i] = value ?: keep[i];
	}
	return 0;
}

const struct iperf3_option iperf3_option_table[] = {
	/* clang-format off */
	{ EITHER, 's', "server", NULL, "run as the server", take_switch, AT(serves) },
	{ EITHER, 'c', "client", "HOST", "run a test against that server", take_text, AT(host) },
	{ EITHER, 'p', "port", "PORT", "the server's port (5201)", take_port },
	{ EITHER, 'B', "bind", "ADDR", "local address to use", take_bind },
	{ EITHER, 0, "bind-dev", "NAME", "interface or VRF to bind to", take_device },
	{ EITHER, '4', "version4", NULL, "use IPv4 only", take_family },
	{ EITHER, '6', "version6", NULL, "use IPv6 only", take_family },
	{ EITHER, 'A', "affinity", "CPU[,CPU]", "CPU for the local traffic, and for the server's",
	  take_affinity, AT(params.server_cpu) },
	{ EITHER, 'F', "file", "PATH", "send this file, or write the received data to it",
	  take_text, AT(file), .late = true },
	{ EITHER, 0, "rcv-timeout", "MS", "fail if no data arrives for this long (120000)",
	  take_number, AT(receive_timeout_ms), SGEN_UNIT_COUNT, 100, U32_MAX },
	{ EITHER, 0, "snd-timeout", "MS", "fail if TCP data stays unacknowledged for this long",
	  take_number, AT(send_timeout_ms), SGEN_UNIT_COUNT, 0, DAY_NS / NSEC_PER_MSEC, true },
	{ EITHER, 0, "cntl-ka", "[=IDLE/GAP/N]", "keep-alives of the control connection (10/2/10)",
	  take_keep_alive, .late = true },
	{ EITHER, 'i', "interval", "SECONDS", "time between reports; 0 disables them (1)",
	  take_number, AT(interval_ns), SGEN_UNIT_TIME, 0, SGEN_TIME_MAX },
	{ EITHER, 'f', "format", "UNIT", "print rates in k, m, g or t bits, or K, M, G or T bytes",
	  take_format },
	{ EITHER, 'J', "json", NULL, "print one JSON document", take_switch, AT(json) },
	{ EITHER, 0, "json-stream", NULL, "print a JSON line for each event",
	  take_switch, AT(json_stream) },
	{ EITHER, 0, "json-stream-full-output", NULL, "print the document after those lines too",
	  take_switch, AT(full_output), .late = true },
	{ EITHER, 'V', "verbose", NULL, "also print the engine and the CPU use",
	  take_switch, AT(verbose) },
	{ EITHER, 'T', "title", "TEXT", "begin each line with this text",
	  take_param, AT(params.title) },
	{ EITHER, 0, "timestamps", "[=FORMAT]", "begin each line with the time, as strftime has it",
	  take_timestamps, .late = true },
	{ EITHER, 0, "logfile", "PATH", "append the output to this file", take_text, AT(log_file) },
	{ EITHER, 'I', "pidfile", "PATH", "write the process ID to this file",
	  take_text, AT(pid_file) },
	{ EITHER, 0, "use-pkcs1-padding", NULL, "authenticate as iperf3 before 3.17 does",
	  take_switch, AT(pkcs1), .late = true },
	{ EITHER, 0, "forceflush", NULL, "no effect: every line is flushed", take_nothing },
	{ EITHER, 'd', "debug", "[=LEVEL]", "no effect: there is no debug output",
	  take_nothing, .late = true },
	{ EITHER, 'v', "version", NULL, "print the version", take_switch, AT(version) },

	{ SERVER, '1', "one-off", NULL, "exit after one test", take_switch, AT(once) },
	{ SERVER, 'D', "daemon", NULL, "run in the background", take_switch, AT(daemon) },
	{ SERVER, 0, "idle-timeout", "SECONDS", "with -1, exit if no test begins in this time",
	  take_number, AT(idle_ns), SGEN_UNIT_TIME, NSEC_PER_MSEC, DAY_NS, true },
	{ SERVER, 0, "server-bitrate-limit", "RATE[/SECONDS]",
	  "end a test whose total rate is higher over that time (5)",
	  take_rate_limit, AT(rate_limit), SGEN_UNIT_RATE, 0, SGEN_RATE_MAX, true },
	{ SERVER, 0, "server-max-duration", "SECONDS", "refuse a test that is longer, or not timed",
	  take_number, AT(time_limit_ns), SGEN_UNIT_TIME, 0, DAY_NS, true },
	{ SERVER, 0, "authorized-users-path", "PATH", "admit only the users in this file",
	  take_text, AT(users_file), .late = true },
	{ SERVER, 0, "rsa-private-key-path", "PATH", "key that decrypts their credentials",
	  take_text, AT(key_file), .late = true },
	{ SERVER, 0, "time-skew-threshold", "SECONDS", "how far a user's clock may be off (10)",
	  take_number, AT(skew_seconds), SGEN_UNIT_NUMBER, 1, U32_MAX, true },

	{ CLIENT, 'u', "udp", NULL, "use UDP instead of TCP", take_param, AT(params.udp) },
	{ CLIENT, 'R', "reverse", NULL, "the server sends", take_param, AT(params.reverse) },
	{ CLIENT, 0, "bidir", NULL, "both hosts send at once", take_param, AT(params.bidir) },
	{ CLIENT, 'P', "parallel", "N", "number of streams (1)", take_param, AT(params.streams) },
	{ CLIENT, 't', "time", "SECONDS", "how long to run; 0 is until stopped (10)",
	  take_param, AT(params.time_ns) },
	{ CLIENT, 'n', "bytes", "SIZE", "stop after this many bytes",
	  take_param, AT(params.bytes) },
	{ CLIENT, 'k', "blockcount", "N", "stop after this many blocks",
	  take_param, AT(params.blocks) },
	{ CLIENT, 'O', "omit", "SECONDS", "run a warm-up of this length, which is not counted",
	  take_param, AT(params.omit_ns) },
	{ CLIENT, 'l', "length", "SIZE", "bytes per block or datagram (128K; UDP: the MSS)",
	  take_param, AT(params.length) },
	{ CLIENT, 'b', "bitrate", "RATE[/BURST]", "bit/s per stream; 0 is unpaced (0; UDP: 1M)",
	  take_rate, AT(params.rate) },
	{ CLIENT, 0, "bandwidth", "RATE[/BURST]", NULL, take_rate, AT(params.rate) },
	{ CLIENT, 0, "fq-rate", "RATE", "have the kernel pace each socket at this rate",
	  take_param, AT(params.fq_rate) },
	{ CLIENT, 0, "no-fq-socket-pacing", NULL, "cancel an earlier --fq-rate",
	  take_no_pacing, .late = true },
	{ CLIENT, 0, "pacing-timer", "US", "period of an iperf3 server's pacing (1000)",
	  take_param, AT(params.pacing_us), .late = true },
	{ CLIENT, 'w', "window", "SIZE", "socket buffer size", take_param, AT(params.window) },
	{ CLIENT, 'C', "congestion", "NAME", "TCP congestion control algorithm",
	  take_param, AT(params.congestion) },
	{ CLIENT, 0, "linux-congestion", "NAME", NULL,
	  take_param, AT(params.congestion), .late = true },
	{ CLIENT, 'M', "set-mss", "SIZE", "TCP maximum segment size", take_param, AT(params.mss) },
	{ CLIENT, 'N', "no-delay", NULL, "disable Nagle's algorithm",
	  take_param, AT(params.nodelay) },
	{ CLIENT, 'S', "tos", "N", "IPv4 TOS or IPv6 traffic class",
	  take_c_number, AT(params.tos) },
	{ CLIENT, 0, "dscp", "CLASS", "DSCP, as a number or a name such as EF",
	  take_dscp, AT(params.tos) },
	{ CLIENT, 'L', "flowlabel", "N", "IPv6 flow label of the client's packets",
	  take_c_number, AT(params.flow_label), .late = true },
	{ CLIENT, 0, "dont-fragment", NULL, "set IPv4's DF bit",
	  take_param, AT(params.dont_fragment) },
	{ CLIENT, 0, "gsro", NULL, "use UDP GSO and GRO", take_gsro, .late = true },
	{ CLIENT, 'Z', "zerocopy", NULL, "have an iperf3 server send without copying",
	  take_param, AT(params.zerocopy) },
	{ CLIENT, 0, "skip-rx-copy", NULL, "have an iperf3 server receive without copying",
	  take_param, AT(params.skip_rx_copy), .late = true },
	{ CLIENT, 0, "cport", "PORT", "source port of the first stream",
	  take_number, AT(client_port), SGEN_UNIT_NUMBER, 1, U16_MAX },
	{ CLIENT, 0, "connect-timeout", "MS", "how long to wait for a connection (15000)",
	  take_number, AT(connect_timeout_ms), SGEN_UNIT_COUNT, 1, U32_MAX },
	{ CLIENT, 0, "udp-counters-64bit", NULL, "number the datagrams with 64 bits",
	  take_param, AT(params.wide_counters) },
	{ CLIENT, 0, "repeating-payload", NULL, "send a pattern instead of random bytes",
	  take_param, AT(params.repeating) },
	{ CLIENT, 0, "extra-data", "TEXT", "store this text in the JSON document",
	  take_param, AT(params.extra_data) },
	{ CLIENT, 0, "get-server-output", NULL, "print the server's report too",
	  take_param, AT(params.wants_output) },
	{ CLIENT, 0, "username", "NAME", "log in, with the password in IPERF3_PASSWORD",
	  take_text, AT(user), .late = true },
	{ CLIENT, 0, "rsa-public-key-path", "PATH", "the server's key, which encrypts the login",
	  take_text, AT(key_file), .late = true },
	{ CLIENT, 0, "sctp", NULL, "use SCTP instead of TCP",
	  take_param, AT(params.sctp), .late = true },
	{ CLIENT, 0, "nstreams", "N", "SCTP streams to offer; data goes on the first",
	  take_number, AT(sctp_streams), SGEN_UNIT_NUMBER, 0, U16_MAX, true },
	{ EITHER, 'X', "xbind", "ADDR", "bind SCTP to this address; may be repeated",
	  take_xbind, .late = true },
	{ EITHER, 'm', "mptcp", NULL, "use MPTCP instead of TCP, and fail if it falls back",
	  take_param, AT(params.mptcp), .late = true },
	/* Red Hat's name for it, which LNST uses */
	{ EITHER, 0, "multipath", NULL, NULL, take_param, AT(params.mptcp), .late = true },
	{},
	/* clang-format on */
};

static_assert(ARRAY_SIZE(iperf3_option_table) <= IPERF3_OPTIONS_MAX, "raise IPERF3_OPTIONS_MAX");
