// SPDX-License-Identifier: GPL-2.0
/*
 * A requester.  The first part has its settings.  Each line of the second is what it reads
 * next, after a digit for how much its socket takes and one for the delay before it.
 */
#include "core/fsm.h"
#include "fuzz.h"

#define PREFIX 2
#define REPLY_ROOM 64
#define RUNS_AFTER_STOP 20

struct requester {
	struct sgen_run_state run_state;
	struct sgen_fsm fsm;
	u8 line[PREFIX + REPLY_ROOM];
	u32 unread; /* of the line */
};

static u64 read_clock(void)
{
	return mock_now;
}

static int receive(struct sgen_fsm *fsm, u32 room)
{
	struct requester *requester = container_of(fsm, struct requester, fsm);
	struct sgen_datagram datagram = { &fsm->peer, requester->line + PREFIX, requester->unread };

	expect(room);
	if (!requester->unread)
		return -EAGAIN;
	if (!fsm->run_state->plan.datagrams)
		datagram.len = min(datagram.len, room);
	else
		sgen_sink_datagram(fsm, &datagram);
	requester->unread -= datagram.len;
	return datagram.len;
}

static int send_request(struct sgen_fsm *fsm, struct sgen_send *send)
{
	u32 room = container_of(fsm, struct requester, fsm)->line[0] % 16;

	expect(send->len &&
	       send->len <= max_t(u32, fsm->run_state->plan.size, SGEN_SHARED_CALL_BYTES));
	if (!room)
		return -EAGAIN;
	return fsm->run_state->plan.datagrams ? send->len : min(send->len, room * room * room);
}

static int send_notice(struct sgen_fsm *fsm, const u8 *wire)
{
	return SGEN_NOTICE_SIZE;
}

static int no_backlog(struct sgen_fsm *fsm, struct sgen_backlog *backlog)
{
	*backlog = (struct sgen_backlog){};
	return 0;
}

static void describe(struct sgen_fsm *fsm, struct sgen_stats *stats)
{
}

static int set_option(struct sgen_socket *socket, int level, int name, const void *value, int len)
{
	return 0;
}

/* No request ends twice or before it has been sent, and no more than `depth` are open. */
static bool run(struct requester *requester)
{
	const u64 *value = requester->fsm.stats.value;
	struct sgen_wait wait;
	bool alive = sgen_fsm_run(&requester->fsm, mock_now, &wait);
	u64 sent = value[SGEN_STAT_BYTES] / requester->run_state.plan.size;
	u64 ended = value[SGEN_STAT_TRANSACTIONS] + value[SGEN_STAT_LOST];

	expect(ended <= sent && sent - ended <= requester->run_state.settings.depth);
	expect(sent <= requester->run_state.settings.count);
	expect(value[SGEN_STAT_REORDERED] <= value[SGEN_STAT_TRANSACTIONS]);
	return alive;
}

static void feed(struct requester *requester, struct script lines)
{
	int runs = RUNS_AFTER_STOP;
	size_t len;

	while (lines.next < lines.end) {
		len = script_read(&lines, requester->line, sizeof(requester->line), true);
		if (len < PREFIX) {
			lines.next += lines.next < lines.end;
			continue;
		}
		requester->unread = min(len, sizeof(requester->line)) - PREFIX;
		mock_now += BIT_ULL(4 * (requester->line[1] % 16 % 10)) - 1;
		run(requester);
	}
	/* Whatever it has been told, a stop ends it. */
	sgen_run_state_stop(&requester->run_state, SGEN_END_STOPPED, mock_now);
	for (; run(requester); mock_now += 100 * NSEC_PER_MSEC)
		expect(runs--);
}

static void fuzz_requester(char *input, size_t len)
{
	static const struct sgen_socket_ops socket_ops = { .set_option = set_option };
	static const struct sgen_io_ops ops = { read_clock,
						send_request,
						.send_notice = send_notice,
						.backlog = no_backlog,
						.receive = receive,
						.describe = describe };
	struct sgen_socket socket = { .ops = &socket_ops };
	struct requester requester = { .fsm.ops = &ops, .fsm.socket = &socket };
	struct sgen_settings settings;
	struct sgen_error error;
	char *word;

	sgen_settings_init(&settings);
	while ((word = script_word()))
		settings_from(&settings, word);
	settings.role = SGEN_REQUEST;
	if (sgen_settings_check(&settings, true, &error))
		return;
	sgen_run_state_init(&requester.run_state, &settings, SGEN_CONNECTED, 0);
	if (!sgen_run_state_join(&requester.run_state, &requester.fsm,
				 &(struct sgen_path){ 1500, 1440 }, mock_now, &error) &&
	    !sgen_run_state_add_histogram(&requester.run_state, -1, &requester.fsm.latency))
		feed(&requester, script_part());
	sgen_fsm_free(&requester.fsm);
	sgen_run_state_free(&requester.run_state);
}

TARGET(requester)
