// SPDX-License-Identifier: GPL-2.0
/* The control protocol's framing: how the bytes are spread over time must change nothing. */
#include "agent/channel.h"
#include "fuzz.h"

#define LIMIT 4096

/* The messages, and then the code that ended them */
static json_t *listen_to(struct script script, bool skips_chatter)
{
	int fd = mock_open(&(struct mock_file){ MOCK_STREAM, script });
	json_t *heard = json_array(), *message;
	struct sgen_error error;
	struct channel channel;
	int err;

	channel_init(&channel, fd, fd, LIMIT, SGEN_NEVER);
	channel.skips_chatter = skips_chatter;
	while ((err = channel_wait(&channel, -1, SGEN_NEVER, &error)) > 0) {
		message = channel_take(&channel);
		expect(json_is_string(json_object_get(message, "type")));
		expect(!is_message(message, "ping") && channel.len <= LIMIT);
		json_array_append_new(heard, message);
	}
	channel_close(&channel);
	json_array_append_new(heard, json_integer(explained(err, &error)));
	return heard;
}

static bool was_interrupted(const json_t *heard)
{
	return json_integer_value(json_array_get(heard, json_array_size(heard) - 1)) == -EINTR;
}

static void fuzz_channel(char *input, size_t len)
{
	struct script spread = script_part();
	u16 *symbols = allocate((spread.end - spread.next) * sizeof(*symbols)), *end = symbols;
	json_t *at_once, *in_pieces;
	const u16 *symbol;
	int chatter;

	for (symbol = spread.next; symbol < spread.end; symbol++)
		if (*symbol < SCRIPT_TURN)
			*end++ = *symbol;
	for (chatter = 0; chatter < 2; chatter++) {
		at_once = listen_to((struct script){ symbols, end }, chatter);
		in_pieces = listen_to(spread, chatter);
		expect(json_equal(at_once, in_pieces) || was_interrupted(in_pieces) ||
		       was_interrupted(at_once));
		json_decref(at_once);
		json_decref(in_pieces);
	}
	free(symbols);
}

TARGET(channel)
