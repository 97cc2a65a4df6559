// SPDX-License-Identifier: GPL-2.0
#include "sizes.h"

#define RANGES_SHOWN 8

static bool never_arrived(const struct size_loss *loss)
{
	return loss->sent.present && loss->lost.value >= loss->sent.value;
}

/* Print the sizes from @first on that follow one another and fared alike; returns the next. */
static const struct size_loss *print_range(const struct size_loss *first,
					   const struct size_loss *end)
{
	u64 sent = 0, lost = 0, damaged = 0;
	const struct size_loss *loss;

	for (loss = first; loss < end && never_arrived(loss) == never_arrived(first); loss++) {
		if (loss->size.value - (loss - first) != first->size.value)
			break;
		sent += loss->sent.value;
		lost += loss->lost.value;
		damaged += loss->damaged.value;
	}
	printf("%lld", first->size.value);
	if (loss - first > 1)
		printf("-%lld", loss[-1].size.value);
	printf(" bytes (%llu", lost);
	if (first->sent.present)
		printf(" of %llu", sent);
	if (damaged)
		printf(", %llu damaged", damaged);
	putchar(')');
	return loss;
}

static void print_line(const char *title, const struct size_loss_list *losses, bool wholly)
{
	const struct size_loss *loss = losses->items, *end = loss + losses->count;
	size_t ranges = 0, more = 0;

	while (loss < end) {
		if (never_arrived(loss) == wholly && ranges < RANGES_SHOWN) {
			fputs(ranges++ ? ", " : title, stdout);
			loss = print_range(loss, end);
		} else {
			more += never_arrived(loss++) == wholly;
		}
	}
	if (more)
		printf(", and %zu more sizes, which -J lists", more);
	if (ranges)
		putchar('\n');
}

/* A size that never arrives points at a bug, so scattered loss must not crowd it out. */
void print_losses_by_size(const struct size_loss_list *losses)
{
	if (losses->count) {
		print_line("  sizes that never arrived intact: ", losses, true);
		print_line("  lost by size: ", losses, false);
	} else if (losses->present) {
		puts("  lost by size: none");
	}
}

void print_bad_checksums(const struct direction *direction)
{
	const struct flow_result *sender = &direction->sender, *receiver = &direction->receiver;

	if (sender->bad_checksums_sent.present)
		printf("  wrong checksums: %lld sent, one before each good datagram\n",
		       sender->bad_checksums_sent.value);
	if (receiver->bad_checksums_accepted.value)
		printf("  the receiver ACCEPTED %lld datagrams with wrong checksums\n",
		       receiver->bad_checksums_accepted.value);
	else if (receiver->bad_checksums_accepted.present && receiver->datagrams.value)
		printf("  no wrong checksum was accepted, while %lld good datagrams arrived\n",
		       receiver->datagrams.value);
	else if (receiver->bad_checksums_accepted.present)
		puts("  no good datagram arrived, so nothing is known about wrong checksums");
}
