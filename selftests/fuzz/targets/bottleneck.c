// SPDX-License-Identifier: GPL-2.0
/* A direction with a stranger's figures and facts, after a part with the settings */
#include <math.h>

#include "analysis/bottleneck.h"
#include "analysis/path.h"
#include "fuzz.h"
#include "model/json.h"
#include "output/diagnosis.h"

/* Every lost datagram is in exactly one place. */
static void check_losses(const json_t *direction)
{
	const json_t *receiver = json_object_get(direction, "receiver");
	json_t *losses = json_object_get(direction, "losses"), *share;
	json_int_t total = 0;
	const char *place;

	expect(!losses == !has(receiver, "lost"));
	json_object_foreach(losses, place, share) {
		expect(json_is_integer(share) && json_integer_value(share) >= 0);
		total += json_integer_value(share);
	}
	expect(total == floor(amount(receiver, "lost")));
}

static void judge(json_t *direction, const struct sgen_settings *settings)
{
	const json_t *limit;
	struct output output;

	bottleneck_add(direction, settings);
	limit = json_object_get(direction, "limit");
	expect(*word(limit, "cause") && *word(limit, "evidence") && *word(limit, "advice"));
	expect(figure(direction, "ceiling_bits_per_second") >= 0);
	check_losses(direction);
	output_begin();
	print_findings(direction);
	output = output_end();
	if (getenv("VERBOSE"))
		fputs(output.out, stdout);
	expect_harmless(output);
}

static void fuzz_bottleneck(char *input, size_t len)
{
	json_t *told, *direction;
	struct sgen_settings settings;
	char *text;

	sgen_settings_init(&settings);
	while ((text = script_word()))
		settings_from(&settings, text);
	text = script_text(script_part(), &len);
	told = json_loadb(text, len, 0, NULL);
	/* The rest of a direction is the runner's own. */
	direction = json_pack("{s:O*, s:O*, s:O*}", "sender", json_object_get(told, "sender"),
			      "receiver", json_object_get(told, "receiver"), "observers",
			      json_object_get(told, "observers"));
	if (!sgen_is_rr(&settings) && (has(told, "sender") || has(told, "receiver")))
		judge(direction, &settings);
	json_decref(direction);
	json_decref(told);
	free(text);
}

TARGET(bottleneck)
