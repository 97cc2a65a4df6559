// SPDX-License-Identifier: GPL-2.0
#include "lib/os.h"
#include "sizes.h"

static const struct sgen_sizes *sizes_of(const struct direction *direction,
					 const struct sgen_settings *settings)
{
	return sgen_sizes_over(&settings->sizes,
			       direction->sender.host.ip_version.value == 6 ||
				       direction->receiver.host.ip_version.value == 6);
}

static u64 *new_counts(const struct sgen_settings *settings)
{
	return allocate((settings->size + 1) * sizeof(u64));
}

static void add_to_counts(u32 first, u32 last, u64 times, void *counts)
{
	while (first <= last)
		((u64 *)counts)[first++] += times;
}

u64 *sizes_count_sent(const struct direction *direction, const struct sgen_settings *settings)
{
	const struct sgen_sizes *sizes = sizes_of(direction, settings);
	u64 *sent = new_counts(settings);
	const struct stream_row *stream;

	if (!direction->sender.present)
		sgen_sizes_walk(sizes, 0, sizes->period, add_to_counts, sent);
	for_each_item(stream, &direction->streams)
		sgen_sizes_walk(sizes, 0, stream->sender.datagrams.value, add_to_counts, sent);
	return sent;
}

/* A receiver that got no end marker does not know what came after its last datagram. */
static void add_tails(const struct direction *direction, const struct stream_list *received,
		      const struct sgen_sizes *sizes, u64 *lost)
{
	size_t i;

	for (i = 0; i < received->count; i++) {
		const struct flow_result *receiver = &received->items[i].receiver;
		u64 sent = stream_list_at(&direction->streams, i)->sender.datagrams.value;
		u64 known = (u64)receiver->datagrams.value + receiver->lost.value;

		if (sent > known)
			sgen_sizes_walk(sizes, known, sent - known, add_to_counts, lost);
	}
}

void sizes_add_losses(struct direction *direction, const struct stream_list *received,
		      const struct sgen_settings *settings)
{
	struct size_loss_list reported = move_out(&direction->receiver.lost_by_size);
	u64 *sent, *lost, *damaged, size;
	const struct size_loss *loss;

	if (!reported.present || !settings->sizes.count ||
	    sgen_protocol_of(settings)->byte_stream) {
		size_loss_list_free(&reported);
		return;
	}
	sent = sizes_count_sent(direction, settings);
	lost = new_counts(settings);
	damaged = new_counts(settings);
	for_each_item(loss, &reported) {
		if ((u64)loss->size.value > settings->size)
			continue;
		lost[loss->size.value] = loss->lost.value;
		damaged[loss->size.value] = loss->damaged.value;
	}
	add_tails(direction, received, sizes_of(direction, settings), lost);

	direction->lost_by_size.present = true;
	for (size = 0; size <= settings->size; size++)
		if (lost[size] || damaged[size])
			*size_loss_list_append(&direction->lost_by_size) = (struct size_loss){
				.present = true,
				.size = count_of(size),
				.sent = direction->sender.present ? count_of(sent[size]) :
								    (struct integer){},
				.lost = count_of(lost[size]),
				.damaged = settings->verify ? count_of(damaged[size]) :
							      (struct integer){},
			};
	size_loss_list_free(&reported);
	free(damaged);
	free(lost);
	free(sent);
}
