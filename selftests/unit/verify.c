// SPDX-License-Identifier: GPL-2.0
/* Traffic is made by the senders' own code, damaged at random in each way, and must never pass. */
#include "core/verify.h"
#include "unit.h"

#define ROUNDS 300
#define STREAMS 2
#define COUNT 12
#define ROOM 2100
#define STREAM_LEN (4 * SGEN_IMAGE_SIZE)

enum mutation {
	UNTOUCHED,
	FLIPPED,
	ZEROED,
	CUT,
	PADDED,
	STALE,
	SHIFTED,
	SWAPPED,
	RENUMBERED,
	MUTATIONS
};

struct packet {
	u8 bytes[ROOM];
	u32 len;
};

static u64 between(u64 least, u64 most)
{
	return least + random_below(most - least + 1);
}

static void make_packets(struct packet *packets, const struct sgen_run_state *run_state, u32 size)
{
	struct sgen_send send = { .len = size, .key = between(1, U32_MAX) };
	u32 i;

	for (i = 0; i < COUNT; i++) {
		/* Both streams have the same headers, which is the hardest case. */
		send.stamp = (struct sgen_stamp){ i + 1, 1000, i / 4 };
		packets[i].len = size;
		sgen_send_stamp(run_state, &send, packets[i].bytes);
	}
}

/* @earlier is of the same stream, and @twin has the same number in the other. */
static void mutate(enum mutation mutation, struct packet *packet, const struct packet *earlier,
		   const struct packet *twin)
{
	u32 at = between(16, packet->len - 1), len = between(1, packet->len - at);

	if (mutation == FLIPPED)
		packet->bytes[random_below(packet->len)] ^= BIT(random_below(8));
	else if (mutation == ZEROED)
		memset(packet->bytes + at, 0, len);
	else if (mutation == CUT)
		packet->len = random_below(packet->len);
	else if (mutation == PADDED)
		packet->len += between(1, 64);
	else if (mutation == STALE && random_below(2))
		memcpy(packet->bytes + at, earlier->bytes + at, len);
	else if (mutation == STALE)
		memcpy(packet->bytes + 16, earlier->bytes + 16, packet->len - 16);
	else if (mutation == SHIFTED)
		memmove(packet->bytes + at, packet->bytes + at - between(1, 16), len);
	else if (mutation == SWAPPED && random_below(2))
		memcpy(packet->bytes + at, twin->bytes + at, len);
	else if (mutation == SWAPPED)
		*packet = *twin;
	else if (mutation == RENUMBERED)
		packet->bytes[between(4, 7)] ^= between(1, 255);
}

static void deliver(struct fake *sink, u32 stream, const struct packet *packet)
{
	/* Exactly as long, so that the sanitiser sees a read beyond it */
	u8 *bytes = memcpy(malloc(packet->len ?: 1), packet->bytes, packet->len);
	struct sgen_address source;

	sgen_address_set_ipv4(&source, "\xc0\0\2\1", 1 + stream);
	sgen_sink_datagram(&sink->fsm, &(struct sgen_datagram){ &source, bytes, packet->len });
	free(bytes);
}

static u32 first_difference(const u8 *a, const u8 *b, u32 len)
{
	u32 at = 0;

	while (at < len && a[at] == b[at])
		at++;
	return at;
}

static void check_description(const struct fake *sink, const struct packet *sent,
			      const struct packet *got)
{
	u32 at = first_difference(sent->bytes, got->bytes, min(sent->len, got->len));
	char text[8];

	if (got->len != sent->len && got->len >= 24 && sent->len >= 24) {
		assert_int_equal(stat_of(sink, TRUNCATED), 1);
		assert_int_equal(atoi(sink->stats.name[SGEN_STAT_DAMAGE_EXPECTED] + 7), sent->len);
		assert_int_equal(atoi(sink->stats.name[SGEN_STAT_DAMAGE_GOT] + 7), got->len);
	}
	/* Damage to a header shows in the payload, and the tag's can pass for a length. */
	if (got->len != sent->len || at < 18)
		return;
	assert_int_equal(stat_of(sink, DAMAGE_OFFSET), at);
	sprintf(text, "%02x", sent->bytes[at]);
	assert_memory_equal(sink->stats.name[SGEN_STAT_DAMAGE_EXPECTED], text, 2);
	sprintf(text, "%02x", got->bytes[at]);
	assert_memory_equal(sink->stats.name[SGEN_STAT_DAMAGE_GOT], text, 2);
}

static void try_datagrams(enum mutation mutation)
{
	static struct packet packets[STREAMS][COUNT], damaged;
	u32 size = between(18, random_below(2) ? 40 : 2000), stream, i;
	u32 victim_stream = random_below(STREAMS), victim = between(1, COUNT - 1);
	const struct packet *sent = &packets[victim_stream][victim];
	struct fake *sender, *sink;
	char settings[80];
	bool changed;

	sprintf(settings, "protocol=udp payload=unique size=%u", size);
	sender = fake_start(settings, SGEN_CONNECTED);
	sink = fake_start("protocol=udp role=sink streams=2 payload=unique verify=1",
			  SGEN_UNCONNECTED);
	for (stream = 0; stream < STREAMS; stream++)
		make_packets(packets[stream], &sender->run_state, size);
	damaged = *sent;
	mutate(mutation, &damaged, &packets[victim_stream][random_below(victim)],
	       &packets[!victim_stream][victim]);
	changed = damaged.len != size || memcmp(damaged.bytes, sent->bytes, size);

	for (i = 0; i < COUNT; i++)
		for (stream = 0; stream < STREAMS; stream++)
			deliver(sink, stream,
				&packets[stream][i] == sent ? &damaged : &packets[stream][i]);
	fake_run(sink, 0);
	assert_int_equal(stat_of(sink, CORRUPT), changed);
	assert_int_equal(stat_of(sink, DATAGRAMS), STREAMS * COUNT - changed);
	assert_int_equal(stat_of(sink, LATE) + stat_of(sink, DUPLICATES), 0);
	assert_true(stat_of(sink, VERIFIED_BYTES) >= stat_of(sink, BYTES));
	if (changed) {
		assert_int_equal(stat_of(sink, DAMAGE_STREAM), victim_stream);
		check_description(sink, sent, &damaged);
	}
	fake_free(sender);
	fake_free(sink);
}

static void no_damaged_datagram_passes_and_each_costs_one(void **state)
{
	u32 round;

	for (round = 0; round < ROUNDS * MUTATIONS; round++)
		try_datagrams(round % MUTATIONS);
}

/* The first is the one that the sink learns the key from. */
static void a_damaged_first_datagram_costs_one_too(void **state)
{
	static struct packet packets[STREAMS][COUNT];
	struct fake *sender = fake_start("protocol=udp payload=unique size=100", SGEN_CONNECTED);
	struct fake *sink;
	u32 round, i;

	for (round = 0; round < ROUNDS; round++) {
		sink = fake_start("protocol=udp role=sink payload=unique verify=1", SGEN_CONNECTED);
		make_packets(packets[0], &sender->run_state, 100);
		make_packets(packets[1], &sender->run_state, 100);
		if (round % 2)
			packets[0][0] = packets[1][0];
		else
			mutate(FLIPPED, packets[0], NULL, NULL);
		for (i = 0; i < COUNT; i++)
			deliver(sink, 0, &packets[0][i]);
		fake_run(sink, 0);
		assert_int_equal(stat_of(sink, CORRUPT), 1);
		assert_int_equal(stat_of(sink, DATAGRAMS), COUNT - 1);
		fake_free(sink);
	}
	fake_free(sender);
}

static void fill_in_pieces(const u8 *image, u32 key, u8 *data)
{
	u32 at, len;

	for (at = 0; at < STREAM_LEN; at += len) {
		len = min_t(u32, between(1, 100000), STREAM_LEN - at);
		sgen_unique_fill_stream(image, key, at, data + at, len);
	}
}

static void verify_in_pieces(struct fake *sink, const u8 *data, u32 total)
{
	u32 at, len;

	for (at = 0; at < total; at += len) {
		len = min_t(u32, between(1, random_below(2) ? 9 : 100000), total - at);
		sgen_verify_stream(&sink->fsm, at, data + at, len);
	}
	fake_run(sink, 0);
}

static void try_stream(enum mutation mutation)
{
	static u8 sent[STREAM_LEN], twin[STREAM_LEN], got[STREAM_LEN];
	struct fake *sink = fake_start("role=sink payload=unique verify=1", SGEN_CONNECTED);
	u32 at = between(SGEN_IMAGE_SIZE, 2 * SGEN_IMAGE_SIZE), wrong = 0, i;
	u32 len = between(1, random_below(2) ? 16 : SGEN_IMAGE_SIZE);

	fill_in_pieces(sink->run_state.image, between(1, U32_MAX), sent);
	fill_in_pieces(sink->run_state.image, between(1, U32_MAX), twin);
	memcpy(got, sent, sizeof(got));
	if (mutation == FLIPPED)
		got[at] ^= BIT(random_below(8));
	else if (mutation == ZEROED)
		memset(got + at, 0, len);
	else if (mutation == CUT)
		memmove(got + at, got + at + len, STREAM_LEN - at - len);
	else if (mutation == PADDED)
		memmove(got + at + len, got + at, STREAM_LEN - at - len);
	else if (mutation == STALE)
		memcpy(got + at, sent + at - SGEN_IMAGE_SIZE, len);
	else if (mutation == SHIFTED)
		memcpy(got + at, sent + at - between(1, 4096), len);
	else if (mutation == SWAPPED)
		memcpy(got + at, twin + at, len);
	for (i = at; i < STREAM_LEN; i++)
		wrong += got[i] != sent[i];
	assert_true(wrong || len <= 2 || mutation == UNTOUCHED);

	verify_in_pieces(sink, got, STREAM_LEN);
	assert_int_equal(stat_of(sink, CORRUPT), wrong);
	assert_int_equal(stat_of(sink, VERIFIED_BYTES), STREAM_LEN);
	if (wrong)
		assert_int_equal(stat_of(sink, DAMAGE_OFFSET),
				 first_difference(sent, got, STREAM_LEN));
	fake_free(sink);
}

static void each_wrong_byte_of_a_stream_is_counted(void **state)
{
	u32 round;

	for (round = 0; round < ROUNDS; round++)
		try_stream(round % RENUMBERED);
}

static void a_damaged_start_of_a_stream_costs_one_word(void **state)
{
	static u8 data[STREAM_LEN];
	struct fake *sink = fake_start("role=sink payload=unique verify=1", SGEN_CONNECTED);

	fill_in_pieces(sink->run_state.image, between(1, U32_MAX), data);
	data[random_below(8)] ^= BIT(random_below(8));
	verify_in_pieces(sink, data, STREAM_LEN);
	assert_int_equal(stat_of(sink, CORRUPT), 8);
	assert_int_equal(stat_of(sink, DAMAGE_OFFSET), 0);
	fake_free(sink);
}

static void the_fixed_payloads_are_checked_too(void **state)
{
	static const char *const settings[] = { "role=sink verify=1 payload=pattern",
						"role=sink verify=1 payload=zero",
						"role=sink verify=1 payload=random" };
	static u8 data[STREAM_LEN];
	enum sgen_payload kind;
	struct fake *sink;

	for (kind = SGEN_PAYLOAD_PATTERN; kind <= SGEN_PAYLOAD_RANDOM; kind++) {
		sink = fake_start(settings[kind], SGEN_CONNECTED);
		sgen_payload_fill(kind, data, sizeof(data));
		data[70000] ^= 1;
		data[STREAM_LEN - 1] ^= 0x80;
		verify_in_pieces(sink, data, STREAM_LEN);
		assert_int_equal(stat_of(sink, CORRUPT), 2);
		assert_int_equal(stat_of(sink, DAMAGE_OFFSET), 70000);
		fake_free(sink);
	}
}

static void a_false_leap_costs_one_datagram_and_a_true_one_none(void **state)
{
	static const char *const settings[] = { "protocol=udp role=sink",
						"protocol=udp role=sink verify=1" };
	struct packet packet = { .len = 100 };
	u32 round, victim, number, i;
	struct fake *sink;

	sgen_payload_fill(SGEN_PAYLOAD_PATTERN, packet.bytes, packet.len);
	for (round = 0; round < 8; round++) {
		bool verify = round % 2, lasting = round / 2 % 2;

		victim = round < 4 ? 10 : 1;
		sink = fake_start(settings[verify], SGEN_UNCONNECTED);
		for (i = 1; i <= 1000; i++) {
			number = i == victim || (lasting && i > victim) ? i + 0x100000 : i;
			sgen_header_table[SGEN_HEADER_PKTGEN].write(packet.bytes,
								    &(struct sgen_stamp){ number });
			deliver(sink, 0, &packet);
		}
		fake_run(sink, 0);
		assert_int_equal(stat_of(sink, DATAGRAMS), lasting ? 1000 : 999);
		assert_int_equal(stat_of(sink, LOST), lasting ? 0x100000 : 1);
		assert_int_equal(stat_of(sink, CORRUPT), !lasting && verify);
		assert_int_equal(stat_of(sink, LATE), !lasting && !verify);
		fake_free(sink);
	}
}

/* These bytes were worked out from the manual, by another program. */
static void the_unique_payload_is_as_documented(void **state)
{
	static const u8 stream[] = { 0x68, 0xd2, 0x84, 0xff, 0xcd, 0x08, 0xab, 0x34, 0x9b, 0x15 };
	static const u8 body[] = { 0x1f, 0xb0, 0xbc, 0x2e, 0x9c, 0x65, 0xa1, 0xe0, 0x28, 0x2b };
	struct fake *sender = fake_start("protocol=udp payload=unique size=26", SGEN_CONNECTED);
	u8 data[26];

	sgen_unique_fill_stream(sender->run_state.image, 0x12345678, 65531, data, sizeof(stream));
	assert_memory_equal(data, stream, sizeof(stream));
	sgen_send_stamp(&sender->run_state,
			&(struct sgen_send){ .len = 26, .stamp = { 7, 8, 9 }, .key = 0x12345678 },
			data);
	assert_memory_equal(data + 16, body, sizeof(body));
	fake_free(sender);
}

static const struct CMUnitTest tests[] = {
	TEST(no_damaged_datagram_passes_and_each_costs_one),
	TEST(a_damaged_first_datagram_costs_one_too),
	TEST(each_wrong_byte_of_a_stream_is_counted),
	TEST(a_damaged_start_of_a_stream_costs_one_word),
	TEST(the_fixed_payloads_are_checked_too),
	TEST(a_false_leap_costs_one_datagram_and_a_true_one_none),
	TEST(the_unique_payload_is_as_documented),
};

GROUP(verify)
