// SPDX-License-Identifier: GPL-2.0
/* Several sizes, fragments and checksum edges, from the setting to the sink's counts */
#include <math.h>

#include "analysis/sizes.h"
#include "core/craft.h"
#include "fixture.h"

#define MARKERS 7
#define LARGEST 400
#define CYCLE_MAX 4096

/* A random `size`, and the cycle that it stands for, written out */
struct mix {
	char text[128];
	u32 cycle[CYCLE_MAX];
	u32 period;
};

static void make_mix(struct mix *mix, u32 least)
{
	u32 ranges = 2 + random_below(3), size, first, last, weight, i;
	int len = 0;

	for (mix->period = 0; ranges--;) {
		/* The last is apart from the others, so that there are always several. */
		first = ranges ? least + random_below(random_below(2) ? 3 : 100) : 200;
		last = first + (random_below(2) ? random_below(100) : 0);
		weight = 1 + random_below(4);
		len += sprintf(mix->text + len, "%s%u-%u:%u", len ? "," : "", first, last, weight);
		for (size = first; size <= last; size++)
			for (i = 0; i < weight; i++)
				mix->cycle[mix->period++] = size;
	}
}

static void sizes_as_people_write_them(void **state)
{
	static const char *const cases[][2] = {
		{ "16-1472", "16-1472" },
		{ " 1k - 2 KiB\r\n", "1024-2048" },
		{ "18:7, 548:4, 1472", "18:7,548:4,1472:1" },
		{ "16-20:3,9000", "16-20:3,9000:1" },
		{ "IMIX", "imix" },
		{ "100-100", "100" },
		{ "auto", "auto" },
	};
	static const char *const mistakes[][2] = {
		{ "1472-16", "must go upwards" },
		{ "0-5", "outside the range 1 to" },
		{ "1-17M", "outside the range 1 to" },
		{ "16-", "a number is missing" },
		{ "16:1,", "a number is missing" },
		{ "16:0,20", "the weight '0'" },
		{ "16:1001,20", "the weight '1001'" },
		{ "1,472", "without commas" },
		{ "1-2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18", "at most 16" },
	};
	struct sgen_settings settings = settings_from("size=16-99");
	char text[SGEN_SETTING_TEXT];
	struct sgen_error error;
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(mistakes); i++) {
		const char *mistake = mistakes[i][0];

		assert_true(sgen_setting_parse(&settings, SGEN_SETTING_size, mistake, &error));
		assert_non_null(strstr(error.text, mistakes[i][1]));
		assert_string_equal(sgen_setting_format(&settings, SGEN_SETTING_size, text),
				    "16-99");
	}
	for (i = 0; i < ARRAY_SIZE(cases); i++) {
		assert_false(sgen_setting_parse(&settings, SGEN_SETTING_size, cases[i][0], &error));
		assert_string_equal(sgen_setting_format(&settings, SGEN_SETTING_size, text),
				    cases[i][1]);
	}
}

static void conflicts_are_named(void **state)
{
	static const char *const cases[][2] = {
		{ "protocol=udp size=15-100", "size 15 cannot hold the 16-byte header" },
		{ "protocol=udp size=15-100 role=sink", "size 15 cannot hold the 16-byte header" },
		{ "protocol=udp size=16-1M role=sink", "the largest datagram" },
		{ "protocol=udp size=17-100 checksum=zero", "checksum zero needs 18" },
		{ "protocol=udp size=imix gso=4", "gso needs one size" },
		{ "protocol=udp size=16-20 bytes=1000", "use count" },
		{ "protocol=udp size=imix bytes=1000 verify=1", "payload unique" },
		{ "protocol=udp checksum=bad", "needs datapath driver" },
		{ "protocol=udp checksum=bad role=sink header=iperf3", "needs header pktgen" },
		{ "checksum=zero", "does not apply to tcp" },
		{ "protocol=dccp frags=2", "does not apply to dccp" },
		{ "frags=2 zerocopy=off", "frags needs zerocopy" },
		{ "frags=2 file=/x", "do not go with file" },
		{ "size=imix role=request", "round trips" },
	};
	struct sgen_settings settings;
	struct sgen_error error;
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(cases); i++) {
		settings = settings_from(cases[i][0]);
		assert_true(sgen_settings_check(&settings, true, &error));
		assert_non_null(strstr(error.text, cases[i][1]));
	}
}

static int refuse_at_times(struct fake *fake, struct sgen_send *send)
{
	if (!random_below(3))
		return -ENOBUFS;
	return fake->run_state.plan.datagrams ? send->len : 1 + random_below(send->len);
}

static struct fake *send_all(const char *settings)
{
	struct fake *fake = fake_start(settings, SGEN_CONNECTED);

	assert_non_null(fake);
	fake->on_send = refuse_at_times;
	assert_true(fake_run(fake, 100 * SECOND));
	return fake;
}

static void a_count_sends_the_cycle(void **state)
{
	static const char *const ways[] = { "protocol=udp", "protocol=udp payload=unique",
					    "protocol=udp datapath=driver", "protocol=tcp" };
	u32 round, count, i;
	struct fake *fake;
	struct mix mix;
	char text[256];
	u64 bytes;

	for (round = 0; round < 200; round++) {
		make_mix(&mix, 16);
		count = 1 + random_below(random_below(2) ? 10 : 3 * mix.period);
		sprintf(text, "size=%s count=%u %s", mix.text, count, ways[round % 4]);
		fake = send_all(text);
		for (bytes = 0, i = 0; i < count; bytes += mix.cycle[i++ % mix.period])
			if (fake->run_state.plan.datagrams)
				assert_int_equal(fake->wire[i].len, mix.cycle[i % mix.period]);
		if (fake->run_state.plan.datagrams) {
			assert_int_equal(fake->count, count + MARKERS);
			assert_int_equal(stat_of(fake, DATAGRAMS), count);
		}
		assert_int_equal(stat_of(fake, BYTES), bytes);
		assert_int_equal(fake->fsm.end, SGEN_END_COUNT);
		fake_free(fake);
	}
}

static void a_byte_limit_is_exact(void **state)
{
	u32 round, bytes, i;
	struct fake *fake;
	struct mix mix;
	char text[256];

	for (round = 0; round < 400; round++) {
		make_mix(&mix, 16);
		bytes = 18 + random_below(random_below(2) ? 200 : 9000);
		sprintf(text, "protocol=udp size=%s bytes=%u %s", mix.text, bytes,
			round % 2 ? "payload=unique" : "datapath=driver");
		fake = send_all(text);
		assert_int_equal(fake->fsm.end, SGEN_END_BYTES);
		assert_int_equal(stat_of(fake, DATAGRAMS), fake->count - MARKERS);
		for (i = 0; i < fake->count - MARKERS; bytes -= fake->wire[i++].len)
			if (fake->wire[i].len != mix.cycle[i % mix.period]) {
				assert_true(i + 2 >= fake->count - MARKERS);
				assert_in_range(fake->wire[i].len, fake->run_state.plan.least_size,
						fake->run_state.plan.size);
			}
		assert_int_equal(bytes, 0);
		fake_free(fake);
	}
}

static void streams_share_a_count(void **state)
{
	struct sgen_settings settings = settings_from("protocol=udp size=imix count=26 streams=3");
	struct sgen_path path = { .mtu = 1500, .ipv6 = true };
	struct sgen_error error;
	struct sgen_plan plan;

	assert_false(sgen_plan_make(&plan, &settings, &path, &error));
	assert_int_equal(plan.size, 1452);
	assert_int_equal(sgen_plan_share(&plan, 1, 3), 7 * 18 + 2 * 528);
	assert_int_equal(sgen_plan_share(&plan, 2, 3), 7 * 18 + 528);
	assert_int_equal(sgen_plan_share(&plan, 3, 3), 0);
}

static void paced(const char *settings, u64 least_bytes, u64 most_bytes)
{
	struct fake *fake = fake_start(settings, SGEN_CONNECTED);

	assert_true(fake_run(fake, 100 * SECOND));
	assert_in_range(stat_of(fake, BYTES), least_bytes, most_bytes);
	fake_free(fake);
}

/* Half a cycle has only its small sizes, so pacing by the mean would send too many. */
static void pacing_follows_each_size(void **state)
{
	u64 first_500 = (16 + 515) * 500 / 2;

	paced("protocol=udp size=16-1472 rate=1000pps duration=500ms", first_500, first_500);
	paced("size=16-1472 rate=1000pps duration=500500us", first_500, first_500);
	paced("protocol=udp size=16-1472 rate=800k duration=1s", 100000, 100000 + 460);
	paced("protocol=udp datapath=driver size=imix rate=8M duration=10ms", 10000, 10000 + 1472);
	paced("size=1-64k rate=800k duration=1s", 100000 - 1, 100000 + 1);
}

static void note_count(const struct sgen_size_count *count, void *counts)
{
	((struct sgen_size_count *)counts)[count->size] = *count;
}

static u32 any_cpu(const struct fake_datagram *datagram)
{
	return !random_below(20);
}

/* The numbers wrap, and the network drops in bursts, repeats and reorders. */
static void loss_is_counted_by_size(void **state)
{
	static const char both[] = "protocol=udp first_sequence=4294967000";
	u32 round, count, burst = 0, i;
	struct fake *sender, *sink;
	struct mix mix;
	char text[256];

	for (round = 0; round < 100; round++) {
		struct sgen_size_count counted[LARGEST] = {};
		u64 dropped[LARGEST] = {};

		make_mix(&mix, 16);
		count = 1 + random_below(4 * mix.period);
		sprintf(text, "%s size=%s count=%u", both, mix.text, count);
		sender = send_all(text);
		sprintf(text, "%s size=%s role=sink", both, mix.text);
		sink = fake_start(text, SGEN_UNCONNECTED);
		sink->cpu_of = round % 2 ? any_cpu : NULL;
		/* An end marker may overtake the last datagram too. */
		for (i = 0; i < sender->count; i++) {
			u32 other = i < count ? min(i + (u32)random_below(8), count) : i;
			struct fake_datagram datagram = sender->wire[other];
			bool data = memcmp(datagram.head, "sockgen1", 8);

			sender->wire[other] = sender->wire[i];
			if (!burst && !random_below(30))
				burst = 1 + random_below(random_below(5) ? 3 : 2 * mix.period);
			if (burst && data) {
				dropped[datagram.len]++;
				burst--;
				continue;
			}
			do
				fake_append(sink, &datagram);
			while (!random_below(10));
		}
		assert_true(fake_run(sink, 100 * SECOND));
		sgen_size_counts_walk(sink->run_state.size_counts, note_count, counted);
		for (i = 0; i < LARGEST; i++)
			assert_int_equal(counted[i].lost, dropped[i]);
		fake_free(sender);
		fake_free(sink);
	}
}

static void the_line_in_stats_is_bounded(void **state)
{
	struct sgen_settings settings = settings_from("size=16-65507");
	struct sgen_size_counts *counts = sgen_size_counts_create(settings.size);
	char text[SGEN_SIZE_COUNTS_TEXT];
	int len;

	sgen_size_counts_format(counts, text);
	assert_string_equal(text, "lost_by_size none\n");
	sgen_size_counts_lose(counts, &settings.sizes, 84, 2);
	sgen_size_counts_damage(counts, 101);
	sgen_size_counts_format(counts, text);
	assert_string_equal(text, "lost_by_size 100:1:0,101:1:1\n");
	sgen_size_counts_lose(counts, &settings.sizes, 0, U64_MAX);
	len = sgen_size_counts_format(counts, text);
	assert_string_equal(text + len - 5, ",...\n");
	free(counts);
}

/* Make the sender's datagram @index; returns its length. */
static u32 craft(const struct fake *sender, u32 index, u8 *data)
{
	const struct sgen_send send = { .len = U32_MAX, .stamp = { 1, 1 }, .key = sender->fsm.key };
	u32 len = sgen_craft_size(&sender->fsm, &send, index, 0);

	sgen_craft_datagram(&sender->fsm, &send, index, data, len);
	return len;
}

static void deliver(struct fake *sink, const u8 *data, u32 len)
{
	/* Exactly as long, so that the sanitiser sees a read beyond it */
	u8 *copy = memcpy(malloc(len), data, len);

	sgen_sink_datagram(&sink->fsm, &(struct sgen_datagram){ &sink->fsm.peer, copy, len });
	free(copy);
}

static void a_wrong_length_is_caught_at_its_size(void **state)
{
	static const char *const ways[] = { "size=16-60", "size=16-60 payload=unique",
					    "size=18-62 checksum=zero",
					    "size=18-62 checksum=zero payload=unique" };
	u32 round, victim, wrong, size = 0, len, i;
	struct fake *sender, *sink;
	u8 data[LARGEST] = {};
	char text[256];

	for (round = 0; round < 400; round++) {
		struct sgen_size_count counted[LARGEST] = {};

		sprintf(text, "protocol=udp verify=1 %s", ways[round % 4]);
		sender = fake_start(text, SGEN_CONNECTED);
		sink = fake_start(strcat(text, " role=sink"), SGEN_CONNECTED);
		victim = random_below(89);
		for (i = 0; i < 90; i++) {
			len = craft(sender, i, data);
			do
				wrong = 16 + random_below(60);
			while (wrong == len);
			size = i == victim ? len : size;
			deliver(sink, data, i == victim ? wrong : len);
		}
		fake_run(sink, 0);
		assert_int_equal(stat_of(sink, DATAGRAMS), 89);
		assert_int_equal(stat_of(sink, CORRUPT), 1);
		assert_int_equal(stat_of(sink, TRUNCATED), 1);
		sgen_size_counts_walk(sink->run_state.size_counts, note_count, counted);
		assert_int_equal(counted[size].damaged, 1);
		assert_int_equal(counted[size].lost, 1);
		fake_free(sender);
		fake_free(sink);
	}
}

/* By RFC 768 and RFC 1071, a byte at a time */
static void checksums_compute_to_zero(void **state)
{
	struct fake *sender = fake_start("protocol=udp size=18-300 checksum=zero payload=unique",
					 SGEN_CONNECTED);
	u8 packet[40 + 8 + LARGEST] = {}, *udp = packet + 40;
	struct sgen_address from, to;
	u32 index, len, sum, i;

	for (index = 0; index < 1000; index++) {
		for (i = 0; i < 32; i++)
			packet[i] = index % 2 || i % 16 < 4 ? random_below(256) : 0;
		sgen_address_set_ipv6(&from, packet, random_below(65536), 0);
		sgen_address_set_ipv6(&to, packet + 16, random_below(65536), 0);
		sender->fsm.sender.address_sum = sgen_craft_address_sum(&from, &to);
		len = 8 + craft(sender, index, udp + 8);
		memcpy(packet + 34, (u16[]){ htons(len), 0, htons(17) }, 6);
		memcpy(udp, (u16[]){ htons(from.port), htons(to.port), htons(len) }, 6);
		for (sum = 0, i = 0; i < 40 + len; i++)
			sum += packet[i] << (i % 2 ? 0 : 8);
		assert_int_equal(sum % 0xffff, 0);
	}
	fake_free(sender);
}

static void a_decoy_is_counted_apart(void **state)
{
	struct fake *sender = fake_start("protocol=udp size=imix", SGEN_CONNECTED);
	struct fake *sink = fake_start("protocol=udp role=sink checksum=bad verify=1",
				       SGEN_CONNECTED);
	u8 data[LARGEST];
	u32 len = craft(sender, 0, data);

	deliver(sink, data, len);
	sgen_sink_checksum_error(&sink->fsm);
	sgen_decoy_mark(data);
	deliver(sink, data, len);
	fake_run(sink, 0);
	assert_int_equal(stat_of(sink, BAD_CHECKSUMS_ACCEPTED), 1);
	assert_int_equal(stat_of(sink, DATAGRAMS), 1);
	assert_int_equal(stat_of(sink, CORRUPT) + stat_of(sink, FOREIGN), 0);
	fake_free(sender);
	fake_free(sink);
}

static void fragments_are_odd_and_add_up(void **state)
{
	const u32 most = 32759;
	u32 round, left, count, len;
	bool fits;

	for (round = 0; round < 20000; round++) {
		count = 1 + random_below(SGEN_FRAGS_MAX);
		left = count + random_below(round % 2 ? 40 : SZ_64K - count + 1);
		for (fits = left < count * most; count; count--, left -= len) {
			len = sgen_craft_fragment(left, count, most, random_below(U32_MAX));
			assert_in_range(len, 1, left - (count - 1));
			assert_true((len % 2 || count == 1) && (len <= most || !fits));
		}
		assert_int_equal(left, 0);
	}
}

static void expect_line_rate(const char *settings, int version, int sent, int payload, int wire)
{
	fixture_start(settings, 100e6, 1e6);
	fixture_set("sender.facts.ip_version", "%d", version);
	fixture_set("streams", "[{'sender': {'datagrams': %d}}]", sent);
	assert_int_equal(lround(fixture_judge()->line_rate.value), lround(100e6 * payload / wire));
}

static void line_rate_is_that_of_the_frames_sent(void **state)
{
	expect_line_rate("protocol=udp size=imix", 4, 120, 7 * 18 + 4 * 548 + 1472,
			 7 * 84 + 4 * 614 + 1538);
	expect_line_rate("protocol=udp size=imix", 6, 120, 7 * 18 + 4 * 528 + 1452,
			 7 * 104 + 4 * 614 + 1538);
	expect_line_rate("protocol=udp size=16-1472", 4, 4, 16 + 17 + 18 + 19, 3 * 84 + 85);
	expect_line_rate("protocol=udp size=16:1,2952:1", 4, 2, 16 + 2952, 84 + 2 * 1538);
	expect_line_rate("protocol=udp size=1472 checksum=bad", 4, 1, 1472, 2 * 1538);
}

static void a_tail_without_markers_is_added(void **state)
{
	struct sgen_settings settings = settings_from("protocol=udp size=100-109");
	struct direction direction = { .sender.present = true };
	struct stream_row *stream = stream_list_append(&direction.streams);
	const struct size_loss *loss;

	stream->sender.datagrams = integer_of(22);
	stream->receiver.datagrams = integer_of(19);
	stream->receiver.lost = integer_of(1);
	direction.receiver.lost_by_size.present = true;
	*size_loss_list_append(&direction.receiver.lost_by_size) = (struct size_loss){
		true, integer_of(101), .lost = integer_of(1)
	};
	sizes_add_losses(&direction, &direction.streams, &settings);
	assert_int_equal(direction.lost_by_size.count, 2);
	for_each_item(loss, &direction.lost_by_size) {
		assert_int_equal(loss->lost.value, loss->size.value - 99);
		assert_int_equal(loss->sent.value, 3);
	}
	direction_free(&direction);
}

static const struct CMUnitTest tests[] = {
	TEST(sizes_as_people_write_them),
	TEST(conflicts_are_named),
	TEST(a_count_sends_the_cycle),
	TEST(a_byte_limit_is_exact),
	TEST(streams_share_a_count),
	TEST(pacing_follows_each_size),
	TEST(loss_is_counted_by_size),
	TEST(the_line_in_stats_is_bounded),
	TEST(a_wrong_length_is_caught_at_its_size),
	TEST(checksums_compute_to_zero),
	TEST(a_decoy_is_counted_apart),
	TEST(fragments_are_odd_and_add_up),
	TEST(line_rate_is_that_of_the_frames_sent),
	TEST(a_tail_without_markers_is_added),
};

GROUP(sizes)
