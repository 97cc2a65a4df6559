// SPDX-License-Identifier: GPL-2.0
/*
 * Either end of a flow with `reconnect`.  The first part has its settings.  Each byte of
 * the second decides what the next socket call returns, or how much time passes.
 */
#include "core/supervisor.h"
#include "fuzz.h"

#define RUNS_AFTER_STOP 20

struct end {
	struct sgen_run_state run_state;
	struct sgen_fsm fsm;
	struct sgen_socket socket;
	struct script choices;
	bool open;
	u64 opened;
};

static struct end *end_of(struct sgen_fsm *fsm)
{
	return container_of(fsm, struct end, fsm);
}

/* A letter is success, and a digit an error.  Anything else, or nothing, would block. */
static int outcome(struct end *end)
{
	static const int errors[] = { ECONNREFUSED,  ECONNRESET,   ECONNABORTED, EPIPE,	 ETIMEDOUT,
				      EADDRNOTAVAIL, EHOSTUNREACH, ENOMEM,	 EMFILE, EPERM };
	char choice = end->choices.next < end->choices.end ? *end->choices.next++ : 0;

	if (choice >= '0' && choice <= '9')
		return -errors[choice - '0'];
	return choice >= 'a' && choice <= 'z' ? choice - 'a' : -EAGAIN;
}

static u64 read_clock(void)
{
	return mock_now;
}

static int transfer(struct sgen_fsm *fsm, u32 len)
{
	int step = outcome(end_of(fsm));

	expect(end_of(fsm)->open && len);
	return step < 0 ? step : min_t(u32, len, step * step);
}

static int send_bytes(struct sgen_fsm *fsm, struct sgen_send *send)
{
	return transfer(fsm, send->len) ?: -EAGAIN;
}

static void shut(struct sgen_fsm *fsm)
{
	expect(end_of(fsm)->open);
}

static void describe(struct sgen_fsm *fsm, struct sgen_stats *stats)
{
	expect(end_of(fsm)->open);
}

static void open_connection(struct sgen_fsm *fsm)
{
	expect(!end_of(fsm)->open);
	end_of(fsm)->open = true;
	end_of(fsm)->opened++;
}

static int connected(struct sgen_fsm *fsm)
{
	int step = outcome(end_of(fsm));

	return step == -EAGAIN ? -EINPROGRESS : min(step, 0);
}

static int accept_connection(struct sgen_fsm *fsm, struct sgen_address *peer)
{
	int step = outcome(end_of(fsm));

	if (step < 0)
		return step;
	*peer = (struct sgen_address){ .family = SGEN_FAMILY_IPV4, .ip = { 192, 0, 2, step % 2 } };
	open_connection(fsm);
	return 0;
}

static void close_connection(struct sgen_fsm *fsm, bool abort)
{
	expect(end_of(fsm)->open);
	end_of(fsm)->open = false;
}

static int create(struct sgen_socket *socket, int domain, int type, int protocol)
{
	int step = outcome(container_of(socket, struct end, socket));

	return step == -EAGAIN ? 0 : min(step, 0);
}

static int use_address(struct sgen_socket *socket, union sgen_sockaddr *address, int len)
{
	return create(socket, 0, 0, 0);
}

static int find_interface(struct sgen_socket *socket, const char *name)
{
	return -ENODEV;
}

static int set_option(struct sgen_socket *socket, int level, int name, const void *value, int len)
{
	return 0;
}

/* Every connection is counted once, and none outlives its stream. */
static bool run(struct end *end)
{
	const u64 *value = end->fsm.stats.value;
	struct sgen_wait wait;
	bool alive = sgen_fsm_run(&end->fsm, mock_now, &wait);

	expect(end->opened == value[SGEN_STAT_CONNECTIONS] + value[SGEN_STAT_FAILED_CONNECTIONS] +
				      value[SGEN_STAT_FOREIGN_CONNECTIONS] + end->open);
	expect(alive || !end->open);
	expect(value[SGEN_STAT_TRANSACTIONS] <= end->run_state.settings.count);
	return alive;
}

static void feed(struct end *end)
{
	int runs = RUNS_AFTER_STOP;

	while (end->choices.next < end->choices.end && run(end))
		mock_now += BIT_ULL(20 + (outcome(end) & 15));
	sgen_run_state_stop(&end->run_state, SGEN_END_STOPPED, mock_now);
	for (; run(end); mock_now += 100 * NSEC_PER_MSEC)
		expect(runs--);
}

static void fuzz_reconnect(char *input, size_t len)
{
	static const struct sgen_socket_ops socket_ops = {
		.create = create,
		.set_option = set_option,
		.bind = use_address,
		.connect = use_address,
		.ifindex = find_interface,
	};
	static const struct sgen_io_ops ops = {
		.clock = read_clock,
		.send = send_bytes,
		.shut = shut,
		.receive = transfer,
		.describe = describe,
	};
	static const struct sgen_reconnect_ops reconnect_ops = {
		.open = open_connection,
		.connected = connected,
		.accept = accept_connection,
		.close = close_connection,
	};
	struct end end = { .fsm.ops = &ops, .socket.ops = &socket_ops };
	struct sgen_pool_worker worker = {};
	struct sgen_settings settings;
	struct sgen_error error;
	char *word;

	sgen_settings_init(&settings);
	while ((word = script_word()))
		settings_from(&settings, word);
	if (!settings.reconnect || sgen_settings_check(&settings, false, &error))
		return;
	INIT_LIST_HEAD(&worker.idle);
	end.fsm.reconnect = &reconnect_ops;
	end.fsm.socket = &end.socket;
	end.fsm.worker = &worker;
	end.choices = script_part();
	sgen_run_state_init(&end.run_state, &settings, SGEN_RECONNECTING, 0);
	if (!sgen_run_state_join(&end.run_state, &end.fsm, &(struct sgen_path){}, mock_now,
				 &error) &&
	    !sgen_run_state_add_histogram(&end.run_state, -1, &end.fsm.latency))
		feed(&end);
	sgen_fsm_free(&end.fsm);
	sgen_run_state_free(&end.run_state);
}

TARGET(reconnect)
