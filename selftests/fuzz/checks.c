// SPDX-License-Identifier: GPL-2.0
/* What several targets ask of the core */
#include "fuzz.h"

void broken_promise(const char *file, int line, const char *promise)
{
	/* stderr may be one that the target keeps. */
	dprintf(STDERR_FILENO, "%s:%d: expected %s\n", file, line, promise);
	abort();
}

int explained(int err, const struct sgen_error *error)
{
	const char *c;

	if (!err)
		return 0;
	expect(err < 0 && error->code == err && *error->text);
	for (c = error->text; *c; c++)
		expect(!iscntrl(*c));
	return err;
}

void settings_from(struct sgen_settings *settings, char *text)
{
	struct sgen_error error;
	char *name, *value;
	unsigned int id;

	while ((value = strsep(&text, " "))) {
		name = strsep(&value, "=");
		for (id = 0; value && id < SGEN_SETTINGS; id++)
			if (!strcmp(name, sgen_setting_table[id].name))
				sgen_setting_parse(settings, id, value, &error);
	}
}
