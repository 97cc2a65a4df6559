// SPDX-License-Identifier: GPL-2.0
#include "unit.h"

static unsigned short generator[3];
static struct group *groups;

int reseed(void **state)
{
	u64 seed = strtoull(getenv("SEED") ?: "1", NULL, 0);

	memcpy(generator, &seed, sizeof(generator));
	fake_now = 1000 * SECOND;
	return 0;
}

u64 random_below(u64 bound)
{
	u64 high = (u32)jrand48(generator);

	return (high << 32 | (u32)jrand48(generator)) % bound;
}

struct sgen_settings settings_from(const char *text)
{
	char *copy = strdup(text), *rest = copy, *value, *name;
	struct sgen_settings settings;
	struct sgen_error error;
	unsigned int id;

	sgen_settings_init(&settings);
	while ((value = strsep(&rest, " ")) && *value) {
		name = strsep(&value, "=");
		for (id = 0; strcmp(name, sgen_setting_table[id].name); id++)
			;
		if (sgen_setting_parse(&settings, id, value, &error))
			fail_msg("%s", error.text);
	}
	free(copy);
	return settings;
}

void group_add(struct group *group)
{
	group->next = groups;
	groups = group;
}

/* The arguments, if any, name the groups to run. */
int main(int argc, char **argv)
{
	const struct group *group;
	int failed = 0, i;

	for (group = groups; group; group = group->next) {
		for (i = 1; i < argc && strcmp(argv[i], group->name); i++)
			;
		if (argc == 1 || i < argc)
			failed |= _cmocka_run_group_tests(group->name, group->tests, group->count,
							  NULL, NULL);
	}
	return !!failed;
}
