// SPDX-License-Identifier: GPL-2.0
/* Traffic through every queue.  Streams fall on queues by chance, so it takes many. */
#include "rig.h"

#define QUEUES_MAX 1024
#define STREAMS_A_QUEUE 8
#define STREAMS_MAX 128
/* With N * (ln N + this) streams, one of N sound queues is idle less than once in a million. */
#define SURENESS 14

struct coverage {
	struct {
		bool listed;
		bool used;
	} queues[2][QUEUES_MAX]; /* receive, then transmit */
};

int count_queues(struct rig *rig, u32 *count)
{
	struct setting_answer answer;
	int ended = rig_ask(rig, NEAR, "channels", NULL, &answer);

	*count = clamp_t(s64, answer.value.value, 1, QUEUES_MAX);
	setting_answer_free(&answer);
	return ended;
}

static void add_run(struct coverage *coverage, const struct run *run)
{
	const struct direction *direction;
	const struct queue *queue;

	for_each_item(direction, &run->directions) {
		for_each_item(queue,
			      &device_list_at(&local_end(direction)->host.devices, 0)->queues) {
			bool tx = text_is(queue->type, "tx");

			if (queue->id.value >= QUEUES_MAX)
				continue;
			coverage->queues[tx][queue->id.value].listed = true;
			coverage->queues[tx][queue->id.value].used |= queue->packets.value > 0;
		}
	}
}

struct census {
	u32 listed;
	u32 used;
	u32 first_idle;
};

static struct census take_census(const struct coverage *coverage, bool tx)
{
	struct census census = {};
	u32 id;

	for (id = QUEUES_MAX; id--;) {
		census.listed += coverage->queues[tx][id].listed;
		census.used += coverage->queues[tx][id].used;
		if (coverage->queues[tx][id].listed && !coverage->queues[tx][id].used)
			census.first_idle = id;
	}
	return census;
}

/*
 * UDP shows the least loss, but many NICs spread only TCP.  The stack chooses the transmit
 * queue, so one that stays idle is not the driver's fault.
 */
int probe_queues(struct rig *rig, enum ip_version version, bool tells)
{
	u32 count, streams, tried = 0, largest = largest_datagram(rig, version);
	struct coverage coverage = {};
	struct census rx, tx;

	if (count_queues(rig, &count))
		return 1;
	streams = count > 1 ? min_t(u32, STREAMS_A_QUEUE * count, STREAMS_MAX) : 1;
	if (probe(rig, version, BOTH_WAYS, "protocol=udp size=101:1,%u:1,%u:1 streams=%u count=%u",
		  largest - 1, largest, streams, max(3 * streams, 90U)))
		return 1;
	add_run(&coverage, &rig->run);
	rx = take_census(&coverage, false);
	while ((tells && !tried) ||
	       (rx.used < rx.listed && tried < rx.listed * (log(rx.listed) + SURENESS))) {
		if (probe(rig, version, BOTH_WAYS, "protocol=tcp streams=%u bytes=%u", streams,
			  streams * 8192))
			return 1;
		tried += 2 * streams;
		add_run(&coverage, &rig->run);
		rx = take_census(&coverage, false);
	}
	if (!rig->spreads.present)
		rig->spreads = boolean_of(rx.used == rx.listed);
	/* A change is not to blame for a NIC that never spread its traffic. */
	if (rx.used < rx.listed && (tells || rig->spreads.value))
		return case_fail(rig, "every receive queue carries traffic",
				 "%u of %u receive queues, the first being queue %u, got none of %u TCP streams",
				 rx.listed - rx.used, rx.listed, rx.first_idle, tried);
	if (!tells)
		return 0;
	if (!rx.listed)
		return case_skip(rig,
				 "%u streams were intact, but the driver does not count by queue",
				 tried);
	tx = take_census(&coverage, true);
	case_remark(rig, "IPv%d used %u of %u rx and %u of %u tx queues", number_of(version),
		    rx.used, rx.listed, tx.used, tx.listed);
	return 0;
}

int survey_queues(struct rig *rig)
{
	return rig->spreads.present ? 0 : probe_queues(rig, version_at(rig, 0), false);
}

int run_queues(struct rig *rig, const struct qualify_case *self)
{
	enum ip_version version;
	u32 count;

	if (count_queues(rig, &count))
		return 1;
	if (count == 1)
		return case_skip(rig, "%s has one queue", rig->devices[NEAR]);
	for_each_version(version, rig)
		if (probe_queues(rig, version, true))
			return 1;
	return 0;
}
