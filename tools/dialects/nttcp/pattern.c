// SPDX-License-Identifier: GPL-2.0
/* What nttcp -c sends and expects: an R250 shift register, which never repeats */
#include "nttcp.h"

#define USUAL_SEED "This is a simple init string"
#define TAP 103

static struct nttcp_pattern *begin_message(struct payload_source *payload_source)
{
	struct nttcp_pattern *pattern = container_of(payload_source, struct nttcp_pattern,
						     payload_source);

	if (!pattern->continuous) {
		memcpy(pattern->table, pattern->first, R250_SIZE);
		pattern->place = 0;
	}
	return pattern;
}

static u8 draw(struct nttcp_pattern *pattern)
{
	pattern->place = (pattern->place + 1) % R250_SIZE;
	return pattern->table[pattern->place] ^= pattern->table[(pattern->place + TAP) % R250_SIZE];
}

static int generate(struct payload_source *payload_source, u8 *data, u32 room)
{
	struct nttcp_pattern *pattern = begin_message(payload_source);
	u32 i;

	for (i = 0; i < room; i++)
		data[i] = draw(pattern);
	return room;
}

static int compare(struct payload_source *payload_source, const u8 *data, u32 len)
{
	struct nttcp_pattern *pattern = begin_message(payload_source);

	while (len--)
		pattern->wrong_bytes += *data++ != draw(pattern);
	return 0;
}

void nttcp_pattern_init(struct nttcp_pattern *pattern, const struct nttcp_options *options)
{
	const char *seed = options->seed ?: USUAL_SEED;
	u32 room = max_t(u64, options->length, SZ_64K), i;
	size_t len = strlen(seed);
	int product = 1;

	*pattern = (struct nttcp_pattern){ { generate, compare, allocate(room), room },
					   options->continuous };
	for (i = 0; i < 4 * R250_SIZE; i++) {
		product = product * (signed char)seed[i % len] % 1009;
		pattern->first[i % R250_SIZE] = product;
	}
	/* A different top bit in eight of the bytes keeps the eight bit streams independent. */
	for (i = 0; i < 8; i++) {
		u8 *byte = &pattern->first[37 * i % R250_SIZE];

		*byte = (*byte & (BIT(i) - 1)) | BIT(i);
	}
	memcpy(pattern->table, pattern->first, R250_SIZE);
}

void nttcp_pattern_free(struct nttcp_pattern *pattern)
{
	free(pattern->payload_source.buffer);
}
