// SPDX-License-Identifier: GPL-2.0
/* Lines of name=value: each setting, all of them together, and the plan on several paths */
#include "core/payload.h"
#include "core/plan.h"
#include "fuzz.h"

static const struct sgen_path paths[] = {
	{
		.mtu = 1500,
		.max_payload = 1440,
		.max_segments = 64,
		.max_messages = 32,
		.file_size = 1,
	},
	{ .mtu = 68, .max_payload = 12, .max_segments = 1, .max_messages = 1, .ipv6 = true },
	{ .mtu = 65536, .max_payload = 65000, .max_segments = 128, .file_size = BIT_ULL(40) },
};

static void store(struct sgen_settings *settings, enum sgen_setting_id id, const char *value)
{
	char text[SGEN_SETTING_TEXT], again[SGEN_SETTING_TEXT];
	struct sgen_settings copy;
	struct sgen_error error;

	memcpy(&copy, settings, sizeof(copy));
	if (explained(sgen_setting_parse(settings, id, value, &error), &error)) {
		expect(!memcmp(&copy, settings, sizeof(copy)));
		return;
	}
	expect(!sgen_setting_parse(&copy, id, sgen_setting_format(settings, id, text), &error));
	expect(!strcmp(text, sgen_setting_format(&copy, id, again)));
}

/* The streams' parts are the whole, end to end, and each can be cut into datagrams. */
static void check_shares(const struct sgen_plan *plan, u32 streams)
{
	u64 total = 0, share;
	u32 i;

	expect(sgen_plan_offset(plan, streams, streams) == plan->bytes);
	for (i = 0; i < min(streams, 100U); i++) {
		expect(sgen_plan_offset(plan, i, streams) == total);
		share = sgen_plan_share(plan, i, streams);
		expect(share <= plan->bytes - total);
		expect(!share || share >= plan->header->len);
		total += share;
	}
}

static void check_plan(const struct sgen_settings *settings, const struct sgen_path *path)
{
	struct sgen_error error;
	struct sgen_plan plan;

	if (explained(sgen_plan_make(&plan, settings, path, &error), &error) ||
	    !sgen_role_of(settings)->sends)
		return;
	expect(plan.size && plan.size <= SGEN_SIZE_MAX && plan.size >= plan.header->len);
	/* A doorbell batch is separate packets, which need not fit in one buffer. */
	expect(plan.segments && (!plan.datagrams || settings->datapath == SGEN_DATAPATH_DRIVER ||
				 plan.size * plan.segments <= SGEN_IMAGE_SIZE));
	expect(plan.rate <= SGEN_RATE_MAX && !plan.rate == !settings->rate);
	if (plan.sizes) {
		expect(sgen_sizes_at(plan.sizes, settings->count) <= plan.size);
		expect(sgen_sizes_bytes(plan.sizes, 2) ==
		       sgen_sizes_at(plan.sizes, 0) + sgen_sizes_at(plan.sizes, 1));
		expect(sgen_plan_share(&plan, 0, settings->streams) <= plan.bytes);
	}
	if (sgen_initiates(settings) && plan.bytes != SGEN_NEVER && plan.count == SGEN_NEVER)
		check_shares(&plan, settings->streams);
}

static void fuzz_settings(char *input, size_t len)
{
	struct sgen_settings settings;
	struct sgen_error error;
	char *name, *value;
	unsigned int i;

	sgen_settings_init(&settings);
	while ((value = strsep(&input, "\n"))) {
		name = strsep(&value, "=");
		for (i = 0; value && i < SGEN_SETTINGS; i++)
			if (!strcmp(name, sgen_setting_table[i].name))
				store(&settings, i, value);
	}
	if (explained(sgen_settings_check(&settings, false, &error), &error) &&
	    explained(sgen_settings_check(&settings, true, &error), &error))
		return;
	for (i = 0; i < ARRAY_SIZE(paths); i++)
		check_plan(&settings, &paths[i]);
}

TARGET(settings)
