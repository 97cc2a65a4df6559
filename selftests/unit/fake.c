// SPDX-License-Identifier: GPL-2.0
#include "core/craft.h"
#include "unit.h"

/* Time passes even when a stream does not wait. */
#define BATCH_NS 1000

u64 fake_now;

static struct fake *to_fake(struct sgen_fsm *fsm)
{
	return container_of(fsm, struct fake, fsm);
}

static u64 fake_clock(void)
{
	return fake_now;
}

static void stall(struct fake *fake)
{
	if (fake_now < fake->stall_from_ns)
		return;
	fake_now += fake->stall_ns;
	fake->stall_ns = 0;
}

void fake_append(struct fake *fake, const struct fake_datagram *datagram)
{
	/* It doubles at each power of two. */
	if (!(fake->count & (fake->count - 1)))
		fake->wire = realloc(fake->wire, (2 * fake->count + 1) * sizeof(*fake->wire));
	fake->wire[fake->count++] = *datagram;
}

/* Cut up as the stack would, by the socket's option and not by the plan */
static int transmit(struct fake *fake, const u8 *data, u32 len)
{
	u32 offset, step = fake->gso_size ?: (int)len;

	for (offset = 0; offset < len && !fake->unrecorded; offset += step) {
		struct fake_datagram datagram = { .len = min(step, len - offset),
						  .time_ns = fake_now };

		memcpy(datagram.head, data + offset, min_t(u32, datagram.len, SGEN_HEAD_SIZE));
		fake_append(fake, &datagram);
	}
	return len;
}

/* Let the peer catch up with the clock. */
static u64 acknowledge(struct fake *fake)
{
	u64 sent = fake->fsm.stats.value[SGEN_STAT_BYTES];
	u64 until = min(fake_now, fake->peer_dies_ns);

	if (fake->acked_per_ms)
		for (; fake->acked_ns + MS <= until; fake->acked_ns += MS)
			fake->acked = min(sent, fake->acked + fake->acked_per_ms);
	else if (until == fake_now)
		fake->acked = sent;
	return fake->acked;
}

static int fake_send(struct sgen_fsm *fsm, struct sgen_send *send)
{
	struct fake *fake = to_fake(fsm);
	static u8 slots[SZ_64K];
	u32 index, done, size;
	int sent;

	acknowledge(fake);
	sent = fake->on_send ? fake->on_send(fake, send) : (int)send->len;
	if (sent < 0 || !fake->run_state.plan.datagrams)
		return sent;
	if (!fake->run_state.plan.crafted) {
		sgen_send_stamp(&fake->run_state, send, slots);
		return transmit(fake, slots, send->len);
	}
	for (index = 0, done = 0; done < send->len; index++, done += size) {
		size = sgen_craft_size(fsm, send, index, done);
		sgen_craft_datagram(fsm, send, index, slots, size);
		transmit(fake, slots, size);
	}
	return done;
}

static int fake_send_notice(struct sgen_fsm *fsm, const u8 *wire)
{
	return transmit(to_fake(fsm), wire, SGEN_NOTICE_SIZE);
}

static int fake_backlog(struct sgen_fsm *fsm, struct sgen_backlog *backlog)
{
	u64 sent = fsm->stats.value[SGEN_STAT_BYTES];
	u64 acked;

	stall(to_fake(fsm));
	acked = acknowledge(to_fake(fsm));
	*backlog = (struct sgen_backlog){ sent - acked, acked, sent > acked };
	return 0;
}

static bool has_arrived(const struct fake *fake)
{
	return fake->read < fake->count && fake->wire[fake->read].time_ns <= fake_now;
}

static void fold_cpus(struct fake *fake)
{
	u32 cpu;

	for (cpu = 0; cpu < FAKE_CPUS; cpu++)
		sgen_sink_fold_cpu(&fake->fsm, &fake->cpus[cpu]);
}

static void deliver(struct fake *fake, const struct fake_datagram *next)
{
	const struct sgen_datagram datagram = { &next->source, next->head, next->len };
	struct sgen_sink_cpu *cpu = fake->cpu_of ? &fake->cpus[fake->cpu_of(next)] : NULL;
	struct sgen_fsm *fsm = &fake->fsm;

	if (cpu && !fsm->end && sgen_sink_datagram_on_cpu(fsm, cpu, &datagram, fsm->now)) {
		fake->counted_on_cpus++;
		return;
	}
	fold_cpus(fake);
	sgen_sink_datagram(fsm, &datagram);
	if (cpu)
		sgen_sink_assign_source(fsm, cpu);
}

static int fake_receive(struct sgen_fsm *fsm, u32 room)
{
	struct fake *fake = to_fake(fsm);

	stall(fake);
	if (!has_arrived(fake))
		return -EAGAIN;
	do
		deliver(fake, &fake->wire[fake->read++]);
	while (fake->cpu_of && has_arrived(fake));
	fold_cpus(fake);
	return 1;
}

static void fake_describe(struct sgen_fsm *fsm, struct sgen_stats *stats)
{
}

static int fake_set_option(struct sgen_socket *socket, int level, int name, const void *value,
			   int len)
{
	if (level == IPPROTO_UDP && name == UDP_SEGMENT)
		container_of(socket, struct fake, socket)->gso_size = *(const int *)value;
	if (level == SOL_SOCKET && name == SO_SNDBUFFORCE)
		container_of(socket, struct fake, socket)->sndbuf = *(const int *)value;
	return 0;
}

struct fake *fake_start(const char *text, enum sgen_origin origin)
{
	static const struct sgen_socket_ops socket_ops = { .set_option = fake_set_option };
	static const struct sgen_io_ops ops = {
		.clock = fake_clock,
		.send = fake_send,
		.send_notice = fake_send_notice,
		.backlog = fake_backlog,
		.receive = fake_receive,
		.describe = fake_describe,
	};
	const struct sgen_path path = { .mtu = 1500, .max_payload = 1440, .max_segments = 64 };
	struct fake *fake = aligned_alloc(__alignof__(*fake), sizeof(*fake));
	struct sgen_settings settings = settings_from(text);
	struct sgen_error error;

	*fake = (struct fake){ .peer_dies_ns = SGEN_NEVER,
			       .acked_ns = fake_now,
			       .socket.ops = &socket_ops };
	fake->fsm.ops = &ops;
	fake->fsm.socket = &fake->socket;
	sgen_run_state_init(&fake->run_state, &settings, origin, 0);
	if (sgen_run_state_join(&fake->run_state, &fake->fsm, &path, fake_now, &error)) {
		free(fake);
		return NULL;
	}
	assert_int_equal(sgen_run_state_add_histogram(&fake->run_state, -1, &fake->fsm.latency), 0);
	return fake;
}

bool fake_run(struct fake *fake, u64 span_ns)
{
	u64 end_ns = fake_now + span_ns;
	struct sgen_wait wait;
	bool alive;

	while ((alive = sgen_fsm_run(&fake->fsm, fake_now, &wait)) && fake_now < end_ns) {
		if (wait.for_socket == SGEN_READABLE_OR_WRITABLE)
			wait.until_ns = min(wait.until_ns, fake_now + MS);
		else if (wait.for_socket && fake->read < fake->count)
			wait.until_ns = min(wait.until_ns, fake->wire[fake->read].time_ns);
		fake_now = min(wait.until_ns > fake_now ? wait.until_ns : fake_now + BATCH_NS,
			       end_ns);
	}
	memset(&fake->stats, 0, sizeof(fake->stats));
	sgen_fsm_report(&fake->fsm, fake_now, &fake->stats);
	return !alive;
}

void fake_free(struct fake *fake)
{
	sgen_fsm_free(&fake->fsm);
	sgen_run_state_free(&fake->run_state);
	free(fake->wire);
	free(fake);
}
