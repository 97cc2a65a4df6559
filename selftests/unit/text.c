// SPDX-License-Identifier: GPL-2.0
/* Everything that is read from text, or written as text */
#include "engine/configfs.h"
#include "unit.h"

static void quantities(void **state)
{
	static const struct {
		enum sgen_unit unit;
		const char *text;
		u64 value;
	} cases[] = {
		{ SGEN_UNIT_SIZE, "64k", 65536 },
		{ SGEN_UNIT_SIZE, "64KB", 65536 },
		{ SGEN_UNIT_SIZE, "64 KiB", 65536 },
		{ SGEN_UNIT_SIZE, "1.5M", 1572864 },
		{ SGEN_UNIT_SIZE, "100 bytes", 100 },
		{ SGEN_UNIT_SIZE, "2T", 2199023255552 },
		{ SGEN_UNIT_SIZE, "010", 10 },
		{ SGEN_UNIT_COUNT, "10k", 10000 },
		{ SGEN_UNIT_COUNT, "2.5e6", 2500000 },
		{ SGEN_UNIT_COUNT, "9223372036854775807", 9223372036854775807 },
		{ SGEN_UNIT_NUMBER, "0xB8", 184 },
		{ SGEN_UNIT_RATE, "1M", 1000000 },
		{ SGEN_UNIT_RATE, "1Mi", 1048576 },
		{ SGEN_UNIT_RATE, "34.4G", 34400000000 },
		{ SGEN_UNIT_RATE, "100mbit", 100000000 },
		{ SGEN_UNIT_RATE, "100 MBit/s", 100000000 },
		{ SGEN_UNIT_RATE, "100Mbits/sec", 100000000 },
		{ SGEN_UNIT_RATE, "1Gbps", 1000000000 },
		{ SGEN_UNIT_RATE, "1Gb/s", 1000000000 },
		{ SGEN_UNIT_RATE, "10MB/s", 80000000 },
		{ SGEN_UNIT_RATE, "1MiB/s", 8388608 },
		{ SGEN_UNIT_RATE, "1.5Mpps", 1500000 | SGEN_RATE_PPS },
		{ SGEN_UNIT_RATE, "0pps", 0 },
		{ SGEN_UNIT_TIME, "10", 10000000000 },
		{ SGEN_UNIT_TIME, ".5", 500000000 },
		{ SGEN_UNIT_TIME, "500ms", 500000000 },
		{ SGEN_UNIT_TIME, "2m", 120000000000 },
		{ SGEN_UNIT_TIME, "2 minutes", 120000000000 },
		{ SGEN_UNIT_TIME, "1h", 3600000000000 },
		{ SGEN_UNIT_TIME, "0.1000000000000000000000001s", 100000000 },
	};
	struct sgen_error error;
	unsigned int i;
	u64 value;

	for (i = 0; i < ARRAY_SIZE(cases); i++) {
		if (sgen_quantity_parse(cases[i].unit, cases[i].text, &value, &error))
			fail_msg("%s", error.text);
		assert_int_equal(value, cases[i].value);
	}
}

static void bad_quantities(void **state)
{
	static const struct {
		const char *text;
		enum sgen_unit unit;
		int code;
	} cases[] = {
		{ "", SGEN_UNIT_SIZE, -EINVAL },
		{ "k", SGEN_UNIT_SIZE, -EINVAL },
		{ ".", SGEN_UNIT_SIZE, -EINVAL },
		{ "-1", SGEN_UNIT_SIZE, -EINVAL },
		{ "1.5", SGEN_UNIT_SIZE, -EINVAL },
		{ "1,000", SGEN_UNIT_SIZE, -EINVAL },
		{ "1 2", SGEN_UNIT_SIZE, -EINVAL },
		{ "8388608T", SGEN_UNIT_SIZE, -ERANGE },
		{ "18446744073709551617", SGEN_UNIT_COUNT, -ERANGE },
		{ "1e99999999999", SGEN_UNIT_COUNT, -ERANGE },
		{ "1k", SGEN_UNIT_NUMBER, -EINVAL },
		{ "1Mx", SGEN_UNIT_RATE, -EINVAL },
		{ "1MBPS", SGEN_UNIT_RATE, -EINVAL },
		{ "0.0000001k", SGEN_UNIT_RATE, -EINVAL },
		{ "5mss", SGEN_UNIT_TIME, -EINVAL },
	};
	struct sgen_error error;
	unsigned int i;
	u64 value = 7;

	for (i = 0; i < ARRAY_SIZE(cases); i++) {
		assert_int_equal(sgen_quantity_parse(cases[i].unit, cases[i].text, &value, &error),
				 cases[i].code);
		assert_non_null(strstr(error.text, cases[i].text));
		assert_int_equal(value, 7);
	}
}

static void addresses(void **state)
{
	static const char *const cases[][2] = {
		{ "192.0.2.1:5001", "192.0.2.1:5001" },
		{ "192.0.2.1", "192.0.2.1" },
		{ "[2001:DB8::0:1]:0", "[2001:db8::1]:0" },
		{ "2001:db8::1", "[2001:db8::1]" },
		{ "[fe80::1%eth0]:65535", "[fe80::1%eth0]:65535" },
		{ "[::ffff:192.0.2.1]:1", "192.0.2.1:1" },
		{ "*:5001", ":5001" },
		{ "5001", ":5001" },
		{ "192.0.2.1:", NULL },
		{ "192.0.2:1", NULL },
		{ "192.0.2.1:65536", NULL },
		{ "192.0.2.1%eth0:1", NULL },
		{ "[2001:db8::1", NULL },
		{ "[2001:db8::1]5001", NULL },
		{ "[fe80::1%]:1", NULL },
	};
	char text[SGEN_ADDRESS_TEXT];
	struct sgen_address address;
	struct sgen_error error;
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(cases); i++) {
		assert_int_equal(!sgen_address_parse(cases[i][0], &address, &error), !!cases[i][1]);
		if (cases[i][1])
			assert_string_equal(sgen_address_format(&address, text), cases[i][1]);
	}
}

static void random_text(char *text, size_t room)
{
	static const char *const pieces[] = {
		"0",   "1",	    "9",    "255",  "65535", "4294967296", ".",	   ":",	 "[",
		"]",   "%",	    "-",    ",",    " ",     "\n",	   "k",	   "M",	 "Gi",
		"B",   "bit",	    "/s",   "pps",  "ms",    "h",	   "e",	   "0x", "fe80::",
		"::1", "192.0.2.1", "auto", "none", "on",    "udp",	   "\xff", "*",
	};
	int count = 1 + random_below(random_below(20) ? 5 : 70), len = 0;

	while (count--)
		len += scnprintf(text + len, room - len, "%s",
				 pieces[random_below(ARRAY_SIZE(pieces))]);
}

static void any_text_is_refused_whole_or_reads_back(void **state)
{
	char text[512], shown[SGEN_SETTING_TEXT];
	struct sgen_settings settings, before;
	unsigned int round, accepted = 0;
	struct sgen_error error;

	sgen_settings_init(&settings);
	for (round = 0; round < 300000; round++) {
		enum sgen_setting_id id = random_below(SGEN_SETTINGS);

		random_text(text, sizeof(text));
		before = settings;
		if (sgen_setting_parse(&settings, id, text, &error)) {
			assert_non_null(strstr(error.text, sgen_setting_table[id].name));
			assert_null(strchr(error.text, '\n'));
		} else {
			accepted++;
			before = settings;
			sgen_setting_format(&settings, id, shown);
			assert_int_equal(sgen_setting_parse(&settings, id, shown, &error), 0);
		}
		assert_memory_equal(&settings, &before, sizeof(settings));
	}
	assert_true(accepted > 10000);
}

static void defaults_read_back_as_not_set(void **state)
{
	struct sgen_settings settings = settings_from("");
	unsigned int id;

	for (id = 0; id < SGEN_SETTINGS; id++)
		assert_false(sgen_setting_is_set(&settings, id));
}

static void the_longest_stats_survive_both_forms(void **state)
{
	struct sgen_row row = { .index = U64_MAX }, parsed;
	char text[SGEN_STATS_TEXT];
	struct sgen_error error;
	unsigned int id;

	sgen_address_parse("[fe80:1111:2222:3333:4444:5555:6666:7777%123456789012345]:65535",
			   &row.peer, &error);
	for (id = 0; id < SGEN_STATS; id++) {
		if (sgen_stat_table[id].kind == SGEN_STAT_NAME)
			sgen_stats_set_name(&row.stats, id, "a=very-long-one");
		else
			sgen_stats_set(&row.stats, id, sgen_stat_word(id, 2) ? 2 : U64_MAX - id);
	}
	sgen_stats_format(&row.stats, text);
	sgen_stats_parse(&parsed.stats, text);
	assert_memory_equal(&parsed.stats, &row.stats, sizeof(row.stats));
	sgen_row_format(&row, text);
	assert_true(sgen_row_parse(&parsed, text));
	assert_memory_equal(&parsed.stats, &row.stats, sizeof(row.stats));
	assert_true(sgen_address_equal(&parsed.peer, &row.peer));
}

static const struct CMUnitTest tests[] = {
	TEST(quantities),
	TEST(bad_quantities),
	TEST(addresses),
	TEST(any_text_is_refused_whole_or_reads_back),
	TEST(defaults_read_back_as_not_set),
	TEST(the_longest_stats_survive_both_forms),
};

GROUP(text)
