// SPDX-License-Identifier: GPL-2.0
/* A direction with a stranger's statistics and host counters, after a part with the settings */
#include "analysis/bottleneck.h"
#include "analysis/path.h"
#include "fuzz.h"
#include "output/diagnosis.h"

/* The rest of a direction is the runner's own. */
#define TOLD_FIELDS(F)           \
	F(sender, flow_result)   \
	F(receiver, flow_result) \
	F(observers, observation_list)
DECLARE_RECORD(told, TOLD_FIELDS);
DEFINE_RECORD(told, TOLD_FIELDS);

/* Every lost datagram is in exactly one place. */
static void check_drops(const struct direction *direction)
{
	const struct field *place;
	s64 total = 0;

	expect(direction->drops.present == direction->receiver.lost.present);
	for_each_field(place, &drops_schema) {
		struct value share = value_field(drops_value(&direction->drops), place);
		bool untraced = strstr(place->name, "_stack") && !value_is_present(share);

		expect((value_is_present(share) == direction->drops.present || untraced) &&
		       value_integer(share) >= 0);
		total += value_integer(share);
	}
	expect(total == amount(direction->receiver.lost));
}

static void judge(struct direction *direction, const struct sgen_settings *settings)
{
	const struct bottleneck *found = &direction->bottleneck;
	struct output output;

	bottleneck_add(direction, settings);
	expect(*text_of(found->cause) && *text_of(found->evidence) && *text_of(found->advice));
	expect(direction->line_rate.value >= 0);
	check_drops(direction);
	output_begin();
	print_findings(direction);
	output = output_end();
	if (getenv("VERBOSE"))
		fputs(output.out, stdout);
	expect_harmless(output);
}

static void fuzz_bottleneck(char *input, size_t len)
{
	struct direction direction = {};
	struct sgen_settings settings;
	struct sgen_error unheeded;
	struct told told;
	json_t *json;
	char *text;

	sgen_settings_init(&settings);
	while ((text = script_word()))
		settings_from(&settings, text);
	text = script_text(script_part(), &len);
	json = json_loadb(text, len, 0, NULL);
	told_decode(&told, json, &unheeded);
	codec_update(&direction_schema, &direction, told_value(&told));
	if (!sgen_is_rr(&settings) && (told.sender.present || told.receiver.present))
		judge(&direction, &settings);
	direction_free(&direction);
	told_free(&told);
	json_decref(json);
	free(text);
}

TARGET(bottleneck)
