// SPDX-License-Identifier: GPL-2.0
#include "unit.h"

static const struct {
	const char *name;
	const char *wire; /* of datagram 0x1fffffffe at 0x01020304 seconds and 0x0a0b0c us */
	u32 len;
	u64 sequence; /* what is left of it */
} rows[] = {
	{ "iperf3", "\1\2\3\4\0\12\13\14\377\377\377\376", 12, 0xfffffffe },
	{ "iperf3-64", "\1\2\3\4\0\12\13\14\0\0\0\1\377\377\377\376", 16, 0x1fffffffe },
	{ "iperf2", "\377\377\377\376\1\2\3\4\0\12\13\14\0\0\0\1\10\0\0\0", 20, 0x1fffffffe },
	{ "lmbench", "\177\377\377\376", 4, 0x7ffffffe },
};

static void each_row_has_its_programs_bytes(void **state)
{
	const struct sgen_stamp sent = { 0x1fffffffe, 0x01020304, 0x0a0b0c };
	struct sgen_stamp stamp;
	char text[64];
	u32 i;

	for (i = 0; i < ARRAY_SIZE(rows); i++) {
		const struct sgen_header *header;
		u8 *head = malloc(rows[i].len);

		scnprintf(text, sizeof(text), "header=%s", rows[i].name);
		header = &sgen_header_table[settings_from(text).header];
		assert_int_equal(header->len, rows[i].len);
		header->write(head, &sent);
		assert_memory_equal(head, rows[i].wire, rows[i].len);
		assert_true(header->read(head, &stamp));
		assert_int_equal(stamp.sequence, rows[i].sequence);
		assert_int_equal(sgen_stamp_us(&stamp), header->len > 4 ? sgen_stamp_us(&sent) : 0);
		free(head);
	}
}

static void a_negative_number_is_not_data(void **state)
{
	static const u8 narrow[20] = "\377\377\377\376";
	static const u8 wide[20] = "\0\0\0\0\0\0\0\0\0\0\0\0\377\377\377\377\10";
	struct sgen_stamp stamp;

	assert_false(sgen_header_table[SGEN_HEADER_LMBENCH].read(narrow, &stamp));
	assert_false(sgen_header_table[SGEN_HEADER_IPERF2].read(narrow, &stamp));
	assert_int_equal(stamp.sequence, -2);
	assert_false(sgen_header_table[SGEN_HEADER_IPERF2].read(wide, &stamp));
}

static void other_programs_get_no_notices(void **state)
{
	char text[64];
	u32 i;

	for (i = 0; i < ARRAY_SIZE(rows); i++) {
		struct fake *sender;

		scnprintf(text, sizeof(text), "protocol=udp count=5 header=%s", rows[i].name);
		sender = fake_start(text, SGEN_CONNECTED);
		assert_true(fake_run(sender, SECOND));
		assert_int_equal(sender->count, 5);
		fake_free(sender);
	}
}

static const struct CMUnitTest tests[] = {
	TEST(each_row_has_its_programs_bytes),
	TEST(a_negative_number_is_not_data),
	TEST(other_programs_get_no_notices),
};

GROUP(header)
