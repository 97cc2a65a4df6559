// SPDX-License-Identifier: GPL-2.0
/*
 * A datagram sink, or a replier.  The first part has its settings.  Each line of the second
 * is a datagram, after a digit for its source and one for the delay before it.
 */
#include "core/fsm.h"
#include "fuzz.h"

#define PREFIX 2
#define DATAGRAM_ROOM 64
/* Fewer than there are sources, so that the table fills */
#define SOURCES_KEPT 4

struct sink {
	struct sgen_run_state run_state;
	struct sgen_fsm fsm;
	u8 line[PREFIX + DATAGRAM_ROOM];
	u32 len; /* of the line that waits to be read; else 0 */
	u64 datagrams;
	u64 notices;
	u64 bytes;
};

static u64 read_clock(void)
{
	return mock_now;
}

static int receive(struct sgen_fsm *fsm, u32 room)
{
	struct sink *sink = container_of(fsm, struct sink, fsm);
	struct sgen_address source = mock_client(AF_INET);
	struct sgen_datagram datagram = { &source, NULL, sink->len - PREFIX };
	u32 head_len = fsm->run_state->settings.verify ? datagram.len :
							 min_t(u32, datagram.len, SGEN_HEAD_SIZE);
	struct sgen_notice notice;
	u8 *head;

	if (!sink->len)
		return -EAGAIN;
	source.port += sink->line[0] % 8;
	source.ip[3] += sink->line[0] / 8 % 2;
	head = memcpy(allocate(head_len), sink->line + PREFIX, head_len);
	datagram.head = head;
	sink->notices += sgen_notice_read(head, datagram.len, &notice);
	sink->datagrams++;
	sink->bytes += datagram.len;
	sink->len = 0;
	sgen_sink_datagram(fsm, &datagram);
	free(head);
	return 1;
}

static int send_reply(struct sgen_fsm *fsm, struct sgen_send *send)
{
	return send->len;
}

static int no_backlog(struct sgen_fsm *fsm, struct sgen_backlog *backlog)
{
	*backlog = (struct sgen_backlog){};
	return 0;
}

static void describe(struct sgen_fsm *fsm, struct sgen_stats *stats)
{
}

static void add_row(const struct sgen_row *row, void *total)
{
	sgen_stats_merge(total, &row->stats);
}

static void check_sums(struct sink *sink)
{
	const struct sgen_settings *settings = &sink->run_state.settings;
	struct sgen_stats stats = {}, rows = {};
	const u64 *value = stats.value;
	u64 placed;

	sgen_fsm_report(&sink->fsm, mock_now, &stats);
	sgen_fsm_rows(&sink->fsm, mock_now, add_row, &rows);
	expect(rows.value[SGEN_STAT_DATAGRAMS] <= value[SGEN_STAT_DATAGRAMS]);
	expect(value[SGEN_STAT_BYTES] <= sink->bytes);
	expect(value[SGEN_STAT_DATAGRAMS] <= settings->count);
	expect(value[SGEN_STAT_ELAPSED_NS] <= mock_now);
	expect(value[SGEN_STAT_BYTES] + value[SGEN_STAT_REPLY_BYTES] ==
	       value[SGEN_STAT_ZEROCOPY_BYTES] + value[SGEN_STAT_COPIED_BYTES]);

	/* Each datagram is counted once.  So may a notice be, if its source finds no room. */
	placed = value[SGEN_STAT_DATAGRAMS] + value[SGEN_STAT_DUPLICATES] + value[SGEN_STAT_LATE] +
		 value[SGEN_STAT_CORRUPT] + value[SGEN_STAT_FOREIGN] + value[SGEN_STAT_UNTRACKED] +
		 value[SGEN_STAT_BAD_CHECKSUMS_ACCEPTED];
	expect(placed <= sink->datagrams);
	/* Each source may be holding one back. */
	expect(placed + (sink->fsm.phase == SGEN_ENDED ? 0 : SOURCES_KEPT) >=
	       sink->datagrams - sink->notices);
	expect(placed - value[SGEN_STAT_UNTRACKED] <= sink->datagrams - sink->notices);
}

static void feed(struct sink *sink, struct script lines)
{
	struct sgen_wait wait;
	bool alive = true;
	size_t len;

	while (alive && lines.next < lines.end) {
		len = script_read(&lines, sink->line, sizeof(sink->line), true);
		if (len < PREFIX) {
			lines.next += lines.next < lines.end;
			continue;
		}
		sink->len = min(len, sizeof(sink->line));
		mock_now += (BIT_ULL(4 * (sink->line[1] % 16 % 10)) - 1);
		alive = sgen_fsm_run(&sink->fsm, mock_now, &wait);
		check_sums(sink);
	}
	/* Whatever it has been told, a stop ends it. */
	sink->len = 0;
	sgen_run_state_stop(&sink->run_state, SGEN_END_STOPPED, mock_now);
	expect(!sgen_fsm_run(&sink->fsm, mock_now, &wait));
	check_sums(sink);
}

static void fuzz_datagram_sink(char *input, size_t len)
{
	static const struct sgen_io_ops ops = { read_clock, send_reply, .backlog = no_backlog,
						.receive = receive, .describe = describe };
	struct sink sink = { .fsm.ops = &ops };
	struct sgen_settings settings;
	struct sgen_error error;
	char *word;

	sgen_settings_init(&settings);
	settings.protocol = SGEN_UDP;
	settings.role = SGEN_SINK;
	while ((word = script_word()))
		settings_from(&settings, word);
	if (sgen_protocol_of(&settings)->byte_stream || sgen_initiates(&settings) ||
	    sgen_settings_check(&settings, true, &error))
		return;
	/* There is no socket to connect, so `gro` stands for that. */
	sgen_run_state_init(&sink.run_state, &settings,
			    settings.gro ? SGEN_CONNECTED : SGEN_UNCONNECTED, 0);
	sink.run_state.settings.hello = 0;
	if (sgen_run_state_join(&sink.run_state, &sink.fsm, &(struct sgen_path){ 1500, 1440 },
				mock_now, &error))
		return;
	sink.fsm.sink.sources.capacity = SOURCES_KEPT;
	feed(&sink, script_part());
	sgen_fsm_free(&sink.fsm);
	sgen_run_state_free(&sink.run_state);
}

TARGET(datagram_sink)
