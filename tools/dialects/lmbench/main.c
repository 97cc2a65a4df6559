// SPDX-License-Identifier: GPL-2.0
/* The command line that the three programs share */
#include <getopt.h>

#include "core/header.h"
#include "core/payload.h"
#include "lmbench.h"

#define REPETITION_NS (200 * NSEC_PER_MSEC)
#define REPETITIONS_MAX 100000

static int take_microseconds(const char *flag, const char *text, u64 *ns, struct sgen_error *error)
{
	if (flag_number(flag, text, SGEN_UNIT_COUNT, 0, SGEN_TIME_MAX / NSEC_PER_USEC, ns, error))
		return error->code;
	*ns *= NSEC_PER_USEC;
	return 0;
}

static int take_flag(struct lmbench *bench, int key, char **argv, struct sgen_error *error)
{
	struct sgen_settings *settings = &bench->settings;

	switch (key) {
	case 'm':
		return flag_number("-m", optarg, SGEN_UNIT_SIZE,
				   bench->kind == LAT_UDP ? LMBENCH_COUNTER : 1, SGEN_SIZE_MAX,
				   &settings->size, error);
	case 'M':
		return flag_number("-M", optarg, SGEN_UNIT_SIZE, 1, BIT_ULL(46),
				   &bench->least_bytes, error);
	case 'P':
		return flag_number("-P", optarg, SGEN_UNIT_COUNT, 1, SGEN_STREAMS_MAX,
				   &settings->streams, error);
	case 'N':
		return flag_number("-N", optarg, SGEN_UNIT_COUNT, 1, REPETITIONS_MAX,
				   &bench->repetitions, error);
	case 'W':
		return take_microseconds("-W", optarg, &bench->warm_up_ns, error);
	default:
		return flag_refuse(key, argv, error);
	}
}

static int act(struct lmbench *bench, int argc, char **argv, struct sgen_error *error)
{
	const char *letters = bench->kind == BW_TCP ? ":sS:m:M:P:W:N:" : ":sS:m:P:W:N:";
	const char *enough = getenv("ENOUGH");
	bool serves = false;
	int key, for_client = 0;

	while ((key = flag_next(argc, argv, letters)) != -1) {
		if (key == 's')
			serves = true;
		else if (key == 'S')
			bench->host = optarg;
		else if (take_flag(bench, key, argv, error))
			return error->code;
		for_client = strchr("sS", key) ? for_client : key;
	}
	if (serves + !!bench->host + argc - optind != 1)
		return sgen_fail(error, -EINVAL, "give one of -s, -S HOST and HOST; see --help");
	if (for_client && optind == argc)
		return sgen_fail(error, -EINVAL, "-%c does not go with -s or -S", for_client);
	if (!serves && local_host_check_unguarded(bench->local, error))
		return error->code;
	if (bench->host)
		return lmbench_shut_down(bench, error);
	if (local_host_check(bench->local, error))
		return error->code;
	if (serves)
		return lmbench_serve(bench, error);

	if (enough && *enough && take_microseconds("ENOUGH", enough, &bench->repetition_ns, error))
		return error->code;
	bench->repetition_ns = bench->repetition_ns ?: REPETITION_NS;
	bench->host = argv[optind];
	return lmbench_measure(bench, error);
}

static int run(struct lmbench bench, const struct local_host *local, int argc, char **argv)
{
	struct sgen_error error;

	bench.local = local;
	bench.repetitions = 11;
	bench.settings = local->settings;
	bench.settings.protocol = bench.kind == LAT_UDP ? SGEN_UDP : SGEN_TCP;
	bench.settings.header = SGEN_HEADER_LMBENCH;
	bench.settings.first_sequence = 0;
	bench.settings.payload = SGEN_PAYLOAD_ZERO;
	bench.settings.idle_timeout = WIRE_PATIENCE_NS;
	if (bench.kind == LAT_UDP)
		bench.settings.hello = 0;
	return act(&bench, argc, argv, &error) ? local_host_complain(local, &error) : EXIT_MEASURED;
}

static int run_lat_tcp(struct local_host *local, int argc, char **argv)
{
	return run((struct lmbench){ LAT_TCP, 31234 }, local, argc, argv);
}

static int run_lat_udp(struct local_host *local, int argc, char **argv)
{
	return run((struct lmbench){ LAT_UDP, LAT_UDP_PORT }, local, argc, argv);
}

static int run_bw_tcp(struct local_host *local, int argc, char **argv)
{
	return run((struct lmbench){ BW_TCP, 31236, .warm_up_ns = 7500 * NSEC_PER_MSEC }, local,
		   argc, argv);
}

static const char usage[] = "usage: lat_tcp|lat_udp|bw_tcp [OPTION...] HOST\n"
			    "  -s        in place of HOST: start a server in the background\n"
			    "  -S HOST   stop that host's server\n"
			    "  -m SIZE   bytes per message (1, 4 and 64k)\n"
			    "  -M SIZE   for bw_tcp, the least bytes per repetition\n"
			    "  -P N      number of streams (1)\n"
			    "  -W US     microseconds of warm-up (0, and for bw_tcp 7500000)\n"
			    "  -N N      number of repetitions, for the median (11)\n";

/* To the server, each process of a client's -P is a client. */
#define CAP "--max-clients=128"

const struct dialect lat_tcp_dialect = { "lat_tcp", usage, CAP, run_lat_tcp };
const struct dialect lat_udp_dialect = { "lat_udp", usage, CAP, run_lat_udp };
const struct dialect bw_tcp_dialect = { "bw_tcp", usage, CAP, run_bw_tcp };
