// SPDX-License-Identifier: GPL-2.0
#include "unique.h"
#include "verify.h"

static __always_inline u64 difference(const u8 *data, const u8 *image, u64 mask)
{
	return sgen_load_word(data) ^ sgen_load_word(image) ^ mask;
}

/* Returns how many of the first bytes are right, roughly: the rest need a closer look. */
static u32 skip_right_bytes(const u8 *image, u64 mask, const u8 *data, u32 len)
{
	size_t at, end = len / 32 * 32;

	/* The C library's is vectorised. */
	if (!mask)
		return memcmp(data, image, len) ? 0 : len;
	for (at = 0; at != end; at += 32)
		if (difference(data + at, image + at, mask) |
		    difference(data + at + 8, image + at + 8, mask) |
		    difference(data + at + 16, image + at + 16, mask) |
		    difference(data + at + 24, image + at + 24, mask))
			break;
	return at;
}

void sgen_check_bytes(struct sgen_check *check, u64 offset, const u8 *data, u32 len)
{
	const u8 *image = check->image + offset % SGEN_IMAGE_SIZE;
	u32 i = skip_right_bytes(image, sgen_mask_word(check->mask, offset), data, len);
	u8 expected;

	for (; i < len; i++) {
		expected = image[i] ^ sgen_mask_byte(check->mask, offset + i);
		if (data[i] != expected && !check->wrong++)
			check->offset = offset + i;
		if (check->wrong && check->shown < SGEN_DAMAGE_BYTES &&
		    check->offset + check->shown == offset + i) {
			check->expected[check->shown] = expected;
			check->got[check->shown++] = data[i];
		}
	}
}

static void set_bytes(struct sgen_stats *stats, enum sgen_stat id, const u8 *bytes, u32 count)
{
	char text[2 * SGEN_DAMAGE_BYTES + 1] = "";
	u32 i;

	for (i = 0; i < min_t(u32, count, SGEN_DAMAGE_BYTES); i++)
		scnprintf(text + 2 * i, sizeof(text) - 2 * i, "%02x", bytes[i]);
	if (*text)
		sgen_stats_set_name(stats, id, text);
}

static void set_length(struct sgen_stats *stats, enum sgen_stat id, u32 len)
{
	char text[IFNAMSIZ];

	scnprintf(text, sizeof(text), "length:%u", len);
	sgen_stats_set_name(stats, id, text);
}

/* Of all the flow's streams, only the one that finds the first damage describes it. */
static bool claim_first_damage(struct sgen_fsm *fsm, u64 stream, u64 offset)
{
	atomic64_t *damaged = &fsm->run_state->damaged;

	if (atomic64_read(damaged) || atomic64_cmpxchg(damaged, 0, 1))
		return false;
	sgen_stats_set(&fsm->stats, SGEN_STAT_DAMAGE_STREAM, stream);
	sgen_stats_set(&fsm->stats, SGEN_STAT_DAMAGE_OFFSET, offset);
	return true;
}

static void show_bytes(struct sgen_stats *stats, const struct sgen_check *check)
{
	set_bytes(stats, SGEN_STAT_DAMAGE_EXPECTED, check->expected, check->shown);
	set_bytes(stats, SGEN_STAT_DAMAGE_GOT, check->got, check->shown);
}

/* Until a word has given the key, each that does not is wrong as a whole. */
static void learn_key(struct sgen_fsm *fsm, u64 position, u8 byte)
{
	struct sgen_stats *stats = &fsm->stats;

	fsm->first_word[position % SGEN_TAG_SIZE] = byte;
	if (++position % SGEN_TAG_SIZE)
		return;
	position -= SGEN_TAG_SIZE;
	fsm->peer_key = sgen_unique_block_key(fsm->run_state->image, position, fsm->first_word);
	stats->value[SGEN_STAT_VERIFIED_BYTES] += SGEN_TAG_SIZE;
	if (fsm->peer_key)
		return;
	stats->value[SGEN_STAT_CORRUPT] += SGEN_TAG_SIZE;
	if (claim_first_damage(fsm, fsm->index, position))
		set_bytes(stats, SGEN_STAT_DAMAGE_GOT, fsm->first_word, SGEN_TAG_SIZE);
}

void sgen_verify_stream(struct sgen_fsm *fsm, u64 position, const u8 *data, u32 len)
{
	struct sgen_check check = { .image = fsm->run_state->image };
	bool unique = fsm->run_state->plan.unique;
	u32 part;

	for (; len && unique && !fsm->peer_key; len--)
		learn_key(fsm, position++, *data++);
	fsm->stats.value[SGEN_STAT_VERIFIED_BYTES] += len;
	for (; len; len -= part, data += part, position += part) {
		part = min_t(u32, len, SGEN_IMAGE_SIZE - position % SGEN_IMAGE_SIZE);
		if (unique)
			check.mask = sgen_unique_block_mask(fsm->peer_key, position);
		sgen_check_bytes(&check, position, data, part);
	}
	fsm->stats.value[SGEN_STAT_CORRUPT] += check.wrong;
	if (check.wrong && claim_first_damage(fsm, fsm->index, check.offset))
		show_bytes(&fsm->stats, &check);
}

/* Returns false, for sgen_check_datagram(). */
static bool was_resized(struct sgen_check *check, u32 sent_len, u32 len)
{
	*check = (struct sgen_check){ .key = check->key,
				      .sent_len = sent_len,
				      .offset = min(len, sent_len) };
	return false;
}

bool sgen_check_datagram(struct sgen_check *check, const struct sgen_run_state *run_state,
			 const struct sgen_datagram *datagram, u32 key, u32 size)
{
	const struct sgen_plan *plan = &run_state->plan;
	u32 header_len = plan->header->len, len = datagram->len, end = len - plan->trailer;
	bool resized = size && size != len;
	u32 sent_end = 0;

	*check = (struct sgen_check){ .image = run_state->image, .end = end, .offset = len };
	/* The unique payload knows better, since a byte limit may have cut the datagram. */
	if (resized && (!plan->unique || len < plan->least_size))
		return was_resized(check, size, len);
	if ((len < plan->least_size && !size) || len > SGEN_IMAGE_SIZE)
		return false;
	if (plan->unique) {
		if (end >= header_len + SGEN_TAG_SIZE)
			check->key = sgen_unique_datagram_key(run_state->image, datagram->head,
							      header_len, &sent_end);
		if (check->key && check->key == (key ?: check->key) && sent_end != end &&
		    sent_end >= header_len + SGEN_TAG_SIZE)
			return was_resized(check, sent_end + plan->trailer, len);
		check->mask = sgen_unique_datagram_mask(key ?: check->key, datagram->head,
							header_len, end);
	}
	if (datagram->scan)
		datagram->scan(datagram, check, header_len);
	else
		sgen_check_bytes(check, header_len, datagram->head + header_len, end - header_len);
	/* One of the two lengths has no room for a whole tag, which would have told. */
	if (check->wrong && resized && min(len, size) - plan->trailer < header_len + SGEN_TAG_SIZE)
		return was_resized(check, size, len);
	return !check->wrong;
}

void sgen_verify_note_damage(struct sgen_fsm *fsm, u64 stream, const struct sgen_datagram *datagram,
			     const struct sgen_stamp *stamp, const struct sgen_check *check)
{
	struct sgen_stats *stats = &fsm->stats;

	sgen_stats_add(stats, SGEN_STAT_CORRUPT, 1);
	if (!check->wrong)
		sgen_stats_add(stats, SGEN_STAT_TRUNCATED, 1);
	if (!claim_first_damage(fsm, stream, check->offset))
		return;
	if (stamp)
		sgen_stats_set(stats, SGEN_STAT_DAMAGE_SEQUENCE, stamp->sequence);
	show_bytes(stats, check);
	if (check->sent_len)
		set_length(stats, SGEN_STAT_DAMAGE_EXPECTED, check->sent_len);
	if (!check->wrong)
		set_length(stats, SGEN_STAT_DAMAGE_GOT, datagram->len);
}

void sgen_verify_note_headless(struct sgen_fsm *fsm, u64 stream,
			       const struct sgen_datagram *datagram)
{
	const struct sgen_header *header = fsm->run_state->plan.header;
	struct sgen_check check = { .offset = datagram->len };
	u8 sound[SGEN_HEAD_SIZE];

	if (datagram->len >= header->len) {
		header->write(sound, &(struct sgen_stamp){});
		check = (struct sgen_check){ .image = sound };
		/* Only pktgen's has bytes that are known, and a header is at least this long. */
		if (header->marks_end)
			sgen_check_bytes(&check, 0, datagram->head, SGEN_DAMAGE_BYTES);
		check.wrong = 1;
	}
	sgen_verify_note_damage(fsm, stream, datagram, NULL, &check);
}
