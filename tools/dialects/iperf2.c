// SPDX-License-Identifier: GPL-2.0
#include "core/payload.h"
#include "core/run_state.h"
#include "iperf2.h"

#define REPORT_VALID 0x80000000
/* As iperf 2 has them */
#define REPORT_PATIENCE_NS (2ULL * NSEC_PER_SEC)
#define LINGER_NS (250 * NSEC_PER_MSEC)
#define ANSWERS_MAX 10
#define RETRY_NS (50 * NSEC_PER_MSEC)

/* Both ends count the final datagram as data on the wire, and sockgen's results do not. */
struct report {
	__be32 header[4];
	__be32 flags;
	__be32 bytes_high;
	__be32 bytes;
	__be32 seconds;
	__be32 microseconds;
	__be32 lost;
	__be32 reordered;
	__be32 datagrams; /* with the lost ones */
	__be32 jitter_seconds;
	__be32 jitter_microseconds;
	__be32 latency[15];
	/* Only with SGEN_IPERF2_WIDE_ID */
	__be32 lost_high;
	__be32 reordered_high;
	__be32 datagrams_high;
};

struct iperf2_ending {
	struct sgen_address peer;
	struct report report;
	u64 bytes; /* of its row, which tell a new stream from a repeated final datagram */
	u32 answers;
};

int iperf2_begin(struct iperf2 *iperf2, struct sgen_settings *settings, struct sockets *sockets,
		 struct sgen_error *error)
{
	struct sock_filter is_final[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct sgen_iperf2_wire, flags)),
		BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, SGEN_IPERF2_WIDE_ID, 0, 2),
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct sgen_iperf2_wire, id_high)),
		BPF_STMT(BPF_JMP | BPF_JA, 1),
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct sgen_iperf2_wire, id)),
		BPF_STMT(BPF_ALU | BPF_RSH | BPF_K, 31),
		BPF_STMT(BPF_RET | BPF_A, 0),
	};
	const struct sock_fprog program = { ARRAY_SIZE(is_final), is_final };
	bool sends = sgen_role_of(settings)->sends;
	int err = 0;

	*iperf2 = (struct iperf2){ -1, NO_DIVERSION };
	if (settings->header != SGEN_HEADER_IPERF2)
		return 0;
	/* Its server reads a stream's first bytes as flags. */
	if (sgen_protocol_of(settings)->byte_stream && sends)
		settings->payload = SGEN_PAYLOAD_ZERO;
	/* A group gets no report. */
	if (settings->protocol != SGEN_UDP || sgen_address_is_multicast(&settings->listen))
		return 0;
	if (sends && sockets_share(sockets, &iperf2->streams))
		err = sgen_fail_errno(error, -EMFILE, "cannot duplicate the sockets");
	if (!sends && settings->listen.family)
		err = diversion_open(&iperf2->diversion, sockets->fds[0], &program, error);
	if (err)
		sockets_close(sockets);
	iperf2->finals = iperf2->diversion.markers;
	if (iperf2->finals >= 0)
		expect_greetings(iperf2->finals);
	return err;
}

struct search {
	const struct iperf2 *iperf2;
	struct sgen_address peer;
	struct sgen_stats stats; /* of the peer's row */
	u64 unfinished; /* other streams */
};

static struct iperf2_ending *ending_of(const struct iperf2 *iperf2, const struct sgen_address *peer)
{
	u64 i;

	for (i = 0; i < min_t(u64, iperf2->ended, SGEN_ROWS_KEPT); i++)
		if (address_is_same_host(&iperf2->endings[i].peer, peer) &&
		    iperf2->endings[i].peer.port == peer->port)
			return &iperf2->endings[i];
	return NULL;
}

static void search_row(const struct sgen_row *row, void *context)
{
	struct search *search = context;

	if (address_is_same_host(&row->peer, &search->peer) && row->peer.port == search->peer.port)
		search->stats = row->stats;
	else if (!sgen_stats_has(&row->stats, SGEN_STAT_END_REASON))
		search->unfinished += !ending_of(search->iperf2, &row->peer);
}

static void put_wide(__be32 *high, __be32 *low, u64 value)
{
	*high = cpu_to_be32(value >> 32);
	*low = cpu_to_be32(value);
}

static void put_time(__be32 *seconds, __be32 *microseconds, u64 ns)
{
	*seconds = cpu_to_be32(ns / NSEC_PER_SEC);
	*microseconds = cpu_to_be32(ns % NSEC_PER_SEC / NSEC_PER_USEC);
}

/* Returns the loss at the tail, which only the final datagram's @number shows. */
static u64 write_report(struct report *report, const u64 *value, u64 number, u32 len)
{
	u64 known = value[SGEN_STAT_DATAGRAMS] + value[SGEN_STAT_LOST];
	u64 tail = number > known ? number - known - 1 : 0;

	*report = (struct report){ .flags = cpu_to_be32(REPORT_VALID | SGEN_IPERF2_WIDE_ID) };
	put_wide(&report->bytes_high, &report->bytes, value[SGEN_STAT_BYTES] + len);
	put_wide(&report->lost_high, &report->lost, value[SGEN_STAT_LOST] + tail);
	put_wide(&report->reordered_high, &report->reordered, value[SGEN_STAT_REORDERED]);
	put_wide(&report->datagrams_high, &report->datagrams, known + tail + 1);
	put_time(&report->seconds, &report->microseconds, value[SGEN_STAT_ELAPSED_NS]);
	put_time(&report->jitter_seconds, &report->jitter_microseconds, value[SGEN_STAT_JITTER_NS]);
	return tail;
}

/* Only a source that has sent data is answered, and only so often. */
static struct iperf2_ending *note_final(struct iperf2 *iperf2, struct meter *meter,
					const struct sgen_address *peer, u64 number, u32 len)
{
	struct iperf2_ending *ending = ending_of(iperf2, peer);
	struct search search = { iperf2, *peer };
	const u64 *value = search.stats.value;

	if (!ending)
		diversion_settle(&iperf2->diversion);
	meter->engine->ops->rows(meter->engine, search_row, &search);
	if (!value[SGEN_STAT_DATAGRAMS] || (ending && !meter->settings.persist) ||
	    (ending && ending->bytes == value[SGEN_STAT_BYTES]))
		return ending;
	if (!iperf2->endings)
		iperf2->endings = allocate(SGEN_ROWS_KEPT * sizeof(*iperf2->endings));
	ending = ending ?: &iperf2->endings[iperf2->ended++ % SGEN_ROWS_KEPT];
	*ending = (struct iperf2_ending){ .peer = *peer, .bytes = value[SGEN_STAT_BYTES] };
	iperf2->lost_at_tail += write_report(&ending->report, value, number, len);
	iperf2->complete = !search.unfinished && !meter->settings.persist &&
			   iperf2->ended >= meter->settings.streams;
	return ending;
}

static void answer_one(struct iperf2 *iperf2, struct meter *meter)
{
	struct sgen_address peer, local;
	struct iperf2_ending *ending;
	struct sgen_stamp stamp;
	u8 head[SGEN_HEAD_SIZE] = {};
	int len;

	len = receive_greeting(iperf2->finals, head, sizeof(head), &peer, &local);
	sgen_header_table[SGEN_HEADER_IPERF2].read(head, &stamp);
	if (len < 0 || (s64)stamp.sequence >= 0)
		return;
	ending = note_final(iperf2, meter, &peer, -stamp.sequence, len);
	/* A source can be forged, so it gets no more bytes than it sent. */
	if (ending && ending->answers++ < ANSWERS_MAX)
		answer_greeting(iperf2->finals, &ending->report,
				min_t(size_t, len, sizeof(ending->report)), &peer, &local);
}

void iperf2_answer(struct iperf2 *iperf2, struct meter *meter)
{
	answer_one(iperf2, meter);
	if (iperf2->complete)
		meter_stop(meter);
}

static void end_sink(struct iperf2 *iperf2, struct meter *meter)
{
	u64 deadline = now_ns() + REPORT_PATIENCE_NS;
	struct sgen_stats *stats = &meter->stats;

	/* The report may be lost, and be asked for again. */
	while (iperf2->complete && now_ns() < deadline &&
	       !await_fd(iperf2->finals, POLLIN, now_ns() + LINGER_NS))
		answer_one(iperf2, meter);
	if (!iperf2->ended)
		return;
	sgen_stats_add(stats, SGEN_STAT_LOST, iperf2->lost_at_tail);
	stats->value[SGEN_STAT_TAIL_UNKNOWN] -= min(stats->value[SGEN_STAT_TAIL_UNKNOWN],
						    iperf2->ended);
	if (iperf2->complete)
		sgen_stats_set(stats, SGEN_STAT_END_REASON, SGEN_END_MARKER);
}

static u64 get_wide(const struct report *report, __be32 high, __be32 low)
{
	bool wide = report->flags & cpu_to_be32(SGEN_IPERF2_WIDE_ID);

	return (wide ? (u64)be32_to_cpu(high) << 32 : 0) | be32_to_cpu(low);
}

static u64 get_time(__be32 seconds, __be32 microseconds)
{
	return (u64)be32_to_cpu(seconds) * NSEC_PER_SEC +
	       (u64)be32_to_cpu(microseconds) * NSEC_PER_USEC;
}

/* A server cannot have had more than was @sent, whatever it says. */
static void add_report(struct sgen_stats *total, const struct report *report, const u64 *sent)
{
	u64 bytes = (u64)be32_to_cpu(report->bytes_high) << 32 | be32_to_cpu(report->bytes);
	u64 lost = min(get_wide(report, report->lost_high, report->lost),
		       sent[SGEN_STAT_DATAGRAMS]);
	u64 reordered = get_wide(report, report->reordered_high, report->reordered);
	struct sgen_stats stats = {};

	bytes -= min(bytes, sizeof(*report));
	sgen_stats_set(&stats, SGEN_STAT_STREAMS, 1);
	sgen_stats_set(&stats, SGEN_STAT_BYTES, min(bytes, sent[SGEN_STAT_BYTES]));
	sgen_stats_set(&stats, SGEN_STAT_DATAGRAMS, sent[SGEN_STAT_DATAGRAMS] - lost);
	sgen_stats_set(&stats, SGEN_STAT_LOST, lost);
	sgen_stats_set(&stats, SGEN_STAT_REORDERED, min(reordered, sent[SGEN_STAT_DATAGRAMS]));
	sgen_stats_set(&stats, SGEN_STAT_ELAPSED_NS,
		       get_time(report->seconds, report->microseconds));
	sgen_stats_set(&stats, SGEN_STAT_JITTER_NS,
		       get_time(report->jitter_seconds, report->jitter_microseconds));
	sgen_stats_merge(total, &stats);
}

/* Takes in any report, or else sends the final datagram.  Returns true once there is one. */
static bool ask(int fd, const struct sgen_stats *sent, u64 first, struct sgen_stats *total)
{
	struct sgen_stamp stamp = { .sequence = -(first + sent->value[SGEN_STAT_DATAGRAMS]) };
	struct report report = {};

	if (recv(fd, &report, sizeof(report), MSG_DONTWAIT) >=
		    (ssize_t)offsetof(struct report, latency) &&
	    report.flags & cpu_to_be32(REPORT_VALID)) {
		add_report(total, &report, sent->value);
		return true;
	}
	memset(&report, 0, sizeof(report));
	sgen_stamp_set_time(&stamp, clock_ns(CLOCK_REALTIME));
	sgen_header_table[SGEN_HEADER_IPERF2].write((u8 *)&report, &stamp);
	send(fd, &report, sizeof(report), MSG_DONTWAIT);
	return false;
}

struct sent_rows {
	struct sgen_stats *stats;
	u32 count;
};

static void keep_row(const struct sgen_row *row, void *context)
{
	struct sent_rows *sent = context;

	if (row->index < sent->count)
		sent->stats[row->index] = row->stats;
}

static struct flow_result end_sender(struct iperf2 *iperf2, struct meter *meter)
{
	struct sockets *streams = &iperf2->streams;
	struct sent_rows sent = { allocate(streams->count * sizeof(*sent.stats)), streams->count };
	bool to_group = sgen_address_is_multicast(&meter->settings.connect);
	u64 deadline = now_ns() + (to_group ? 2 * RETRY_NS : REPORT_PATIENCE_NS);
	u32 missing = streams->count, i;
	struct sgen_stats total = {};

	meter->engine->ops->rows(meter->engine, keep_row, &sent);
	while (missing && now_ns() < deadline) {
		for (i = 0; i < streams->count; i++) {
			if (streams->fds[i] < 0 || !ask(streams->fds[i], &sent.stats[i],
							meter->settings.first_sequence, &total))
				continue;
			close(streams->fds[i]);
			streams->fds[i] = -1;
			missing--;
		}
		poll_until(NULL, 0, missing ? now_ns() + RETRY_NS : 0);
	}
	free(sent.stats);
	if (missing && !to_group)
		warn("no iperf 2 server reported on %u of %u streams", missing, streams->count);
	return missing ? (struct flow_result){} : flow_result_of_stats(&total);
}

struct flow_result iperf2_end(struct iperf2 *iperf2, struct meter *meter)
{
	struct flow_result received = {};

	if (iperf2->streams.count)
		received = end_sender(iperf2, meter);
	end_sink(iperf2, meter);
	sockets_close(&iperf2->streams);
	diversion_close(&iperf2->diversion);
	free(iperf2->endings);
	return received;
}

void iperf2_print_report(const struct flow_result *received)
{
	printf("the server received %lld bytes in %s: %s\n", received->bytes.value,
	       human_time(received->elapsed_ns.value).text,
	       human_bits(received->bits_per_second.value).text);
	printf("  %lld datagrams, %lld lost, %lld reordered, jitter %s\n",
	       received->datagrams.value, received->lost.value, received->reordered.value,
	       human_time(received->jitter_ns.value).text);
}
