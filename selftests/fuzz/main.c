// SPDX-License-Identifier: GPL-2.0
/* libFuzzer's way in */
#include <jansson.h>
#include <sodium.h>

#include "fuzz.h"

static struct target *targets;
static const struct target *chosen;

void target_add(struct target *target)
{
	target->next = targets;
	targets = target;
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	const char *name = getenv("FUZZ_TARGET") ?: "";

	json_object_seed(1);
	expect(sodium_init() >= 0);
	for (chosen = targets; chosen; chosen = chosen->next)
		if (!strcmp(name, chosen->name))
			return 0;
	fputs("Set FUZZ_TARGET to one of:", stderr);
	for (chosen = targets; chosen; chosen = chosen->next)
		fprintf(stderr, " %s", chosen->name);
	fputc('\n', stderr);
	exit(EXIT_USAGE);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t len)
{
	char *input = memcpy(allocate(len + 1), data, len);

	mock_begin(input, len);
	chosen->run(input, len);
	mock_end();
	free(input);
	return 0;
}
