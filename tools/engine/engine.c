// SPDX-License-Identifier: GPL-2.0
#include "engine.h"

static const char *const choices[] = {
	[ENGINE_AUTO] = "auto",
	[ENGINE_KERNEL] = "kernel",
	[ENGINE_USER] = "user",
	[ENGINE_PLAIN] = "plain",
};

int engine_parse(const char *text, enum engine_choice *choice, struct sgen_error *error)
{
	for (*choice = 0; *choice < ARRAY_SIZE(choices); ++*choice)
		if (!strcasecmp(text, choices[*choice]))
			return 0;
	return sgen_fail(error, -EINVAL, "engine: '%.40s' is not one of: auto, kernel, user, plain",
			 text);
}

const char *engine_name(enum engine_choice choice)
{
	return choices[choice];
}

const struct engine_ops *engine_choose(enum engine_choice choice,
				       const struct sgen_settings *settings,
				       struct sgen_error *note, struct sgen_error *error)
{
	struct sgen_error why, user_error;

	note->code = 0;
	if (choice == ENGINE_PLAIN)
		return plain_engine.check(settings, error) ? NULL : &plain_engine;
	if (choice == ENGINE_USER)
		return user_engine.check(settings, error) ? NULL : &user_engine;
	if (!kernel_engine.check(settings, &why))
		return &kernel_engine;
	if (choice == ENGINE_KERNEL) {
		*error = why;
		return NULL;
	}
	if (user_engine.check(settings, &user_error)) {
		sgen_fail(error, user_error.code, "%s; and %s", user_error.text, why.text);
		return NULL;
	}
	sgen_fail(note, why.code, "using the user engine, because %s", why.text);
	return &user_engine;
}

int engine_check_ranges(const struct sgen_settings *settings, struct sgen_error *error)
{
	char text[SGEN_SETTING_TEXT];
	struct sgen_settings copy;
	unsigned int id;

	for (id = 0; id < SGEN_SETTINGS; id++)
		if (sgen_setting_parse(&copy, id, sgen_setting_format(settings, id, text), error))
			return error->code;
	return 0;
}
