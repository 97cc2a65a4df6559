// SPDX-License-Identifier: GPL-2.0
/* lmbench's figure is the median of some repetitions. */
#include "lmbench.h"

#define SHUTDOWN_DATAGRAMS 4

static int send_size(const struct lmbench *bench, int fd, struct sgen_error *error)
{
	struct human text = human_format("%llu", bench->settings.size);
	__be32 size = cpu_to_be32(bench->settings.size);

	if (bench->kind == LAT_TCP)
		return wire_write(fd, &size, sizeof(size), error);
	return bench->kind == BW_TCP ? wire_write(fd, text.text, strlen(text.text) + 1, error) : 0;
}

static void add_span(const struct sgen_row *row, void *total_ns)
{
	*(double *)total_ns += row->stats.value[SGEN_STAT_ELAPSED_NS];
}

/* Of all streams together, and without the waits for replies that never came */
static double time_in_round_trips(struct meter *meter)
{
	double total_ns = 0;

	meter->engine->ops->rows(meter->engine, add_span, &total_ns);
	return total_ns - (double)flow_stat(meter, SGEN_STAT_LOST) * meter->settings.reply_timeout;
}

/* A flow of its own ends with a whole round trip, so however few there are, the mean is true. */
static int time_round_trips(struct lmbench *bench, const struct sockets *sockets, u64 span_ns,
			    double *microseconds, u64 *lost, struct sgen_error *error)
{
	struct sgen_settings *settings = &bench->settings;
	u64 give_up = now_ns() + WIRE_PATIENCE_NS, answered = 0;
	struct meter meter = {};
	double busy_ns = 0;
	int err = 0;

	settings->duration = span_ns;
	/* The original waits far longer, but then gives up altogether. */
	settings->reply_timeout = NSEC_PER_SEC;
	while (!err && !answered) {
		if (now_ns() >= give_up)
			return sgen_fail(error, -ETIMEDOUT, "Recv timed out");
		err = local_host_start_shared(bench->local, &meter, settings, sockets, error) ?:
			      flow_follow(&meter, error);
		answered = flow_stat(&meter, SGEN_STAT_TRANSACTIONS);
		*lost += flow_stat(&meter, SGEN_STAT_LOST);
		if (!err)
			busy_ns = time_in_round_trips(&meter);
		/* A late reply must not match a request of the next flow. */
		settings->first_sequence += flow_stat(&meter, SGEN_STAT_DATAGRAMS);
		settings->first_sequence %= BIT_ULL(30);
		meter_destroy(&meter);
	}
	if (!err)
		*microseconds = busy_ns / answered / NSEC_PER_USEC;
	return err;
}

static int measure_latency(struct lmbench *bench, const struct sockets *sockets, double *figures,
			   struct sgen_error *error)
{
	u64 lost = 0, i;

	if (bench->warm_up_ns &&
	    time_round_trips(bench, sockets, bench->warm_up_ns, figures, &lost, error))
		return error->code;
	for (i = 0; i < bench->repetitions; i++)
		if (time_round_trips(bench, sockets, bench->repetition_ns, &figures[i], &lost,
				     error))
			return error->code;
	if (lost)
		fprintf(stderr, "%s: %llu requests got no reply, and are left out\n",
			bench->local->name, lost);
	return 0;
}

/* Let the flow run for @span_ns, and again until at least @bytes more have come. */
static int time_transfer(struct meter *meter, u64 span_ns, u64 bytes, double *megabytes_per_second,
			 struct sgen_error *error)
{
	u64 before = flow_stat(meter, SGEN_STAT_BYTES), start_ns = now_ns(), moved;
	int event;

	do {
		event = flow_wait(meter, -1, now_ns() + span_ns, error);
		moved = flow_stat(meter, SGEN_STAT_BYTES) - before;
	} while (event == FLOW_DEADLINE && moved < bytes);
	if (event == FLOW_OVER)
		return meter_judge(meter, error) ?:
			       sgen_fail(error, -EPIPE, "the server closed the connection");
	*megabytes_per_second = moved / to_seconds(now_ns() - start_ns) / 1e6;
	return min(event, 0);
}

/* One flow for all repetitions, since a pause would fill the socket for the next. */
static int measure_bandwidth(const struct lmbench *bench, const struct sockets *sockets,
			     double *figures, struct sgen_error *error)
{
	u64 bytes = bench->least_bytes * bench->settings.streams, i;
	struct meter meter = {};
	int err;

	err = local_host_start_shared(bench->local, &meter, &bench->settings, sockets, error) ?:
		      time_transfer(&meter, bench->warm_up_ns, 0, figures, error);
	for (i = 0; !err && i < bench->repetitions; i++)
		err = time_transfer(&meter, bench->repetition_ns, bytes, &figures[i], error);
	meter_destroy(&meter);
	return err;
}

static int by_value(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) -
	       (*(const double *)a < *(const double *)b);
}

static void report(const struct lmbench *bench, double *figures)
{
	double median;

	qsort(figures, bench->repetitions, sizeof(*figures), by_value);
	median = (figures[(bench->repetitions - 1) / 2] + figures[bench->repetitions / 2]) / 2;
	if (bench->kind == BW_TCP)
		fprintf(stderr, "%.6f %.2f MB/sec\n", bench->settings.size / 1e6, median);
	else
		fprintf(stderr, "%s latency using %s: %.4f microseconds\n",
			bench->kind == LAT_TCP ? "TCP" : "UDP", bench->host, median);
}

static void choose_size(struct lmbench *bench)
{
	u64 *size = &bench->settings.size;

	if (*size == SGEN_AUTO && bench->kind == BW_TCP)
		*size = min_t(u64, bench->least_bytes ?: SZ_64K, SGEN_SIZE_MAX);
	else if (*size == SGEN_AUTO)
		*size = bench->kind == LAT_TCP ? 1 : LMBENCH_COUNTER;
	bench->least_bytes = max(bench->least_bytes, *size);
}

int lmbench_measure(struct lmbench *bench, struct sgen_error *error)
{
	struct sockets sockets;
	double *figures;
	int err = 0;
	u32 i;

	choose_size(bench);
	bench->settings.role = bench->kind == BW_TCP ? SGEN_SINK : SGEN_REQUEST;
	if (local_host_connect(bench->local, bench->host, bench->port, &bench->settings, &sockets,
			       error))
		return error->code;
	for (i = 0; !err && i < sockets.count; i++)
		err = send_size(bench, sockets.fds[i], error);
	figures = allocate(bench->repetitions * sizeof(*figures));
	if (!err && bench->kind == BW_TCP)
		err = measure_bandwidth(bench, &sockets, figures, error);
	else if (!err)
		err = measure_latency(bench, &sockets, figures, error);
	if (!err)
		report(bench, figures);
	for (i = 0; i < sockets.count; i++)
		socket_set_abort(sockets.fds[i], false);
	sockets_close(&sockets);
	free(figures);
	return err;
}

int lmbench_shut_down(struct lmbench *bench, struct sgen_error *error)
{
	struct sockets sockets;
	int err = 0, i;

	bench->settings.streams = 1;
	if (local_host_connect(bench->local, bench->host, bench->port, &bench->settings, &sockets,
			       error))
		return error->code;
	/* For lat_tcp, it is a connection that says nothing. */
	if (bench->kind == BW_TCP)
		err = wire_write(sockets.fds[0], "0", 1, error);
	for (i = 1; bench->kind == LAT_UDP && i <= SHUTDOWN_DATAGRAMS; i++)
		send(sockets.fds[0], &(__be32){ cpu_to_be32(-i) }, LMBENCH_COUNTER, 0);
	sockets_close(&sockets);
	return err;
}
