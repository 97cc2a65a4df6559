/* SPDX-License-Identifier: GPL-2.0 */
/* All the targets are in one program, and FUZZ_TARGET in the environment names the one to run. */
#ifndef SGEN_FUZZ_H
#define SGEN_FUZZ_H

#include "core/settings.h"
#include "mock/mock.h"

struct target {
	const char *name;
	/* @input is its to change, and has a NUL after it.  The mocks have the same bytes. */
	void (*run)(char *input, size_t len);
	struct target *next;
};

void target_add(struct target *target);

/* After a target's function, whose name it takes */
#define TARGET(name)                                                  \
	static void __attribute__((constructor)) add_##name(void)     \
	{                                                             \
		static struct target target = { #name, fuzz_##name }; \
		target_add(&target);                                  \
	}

/* The tool's main() */
int sockgen_main(int argc, char **argv);

/* checks.c */

/* Passes @err on.  A refusal must have that code in @error, and one line to explain it. */
int explained(int err, const struct sgen_error *error);
/* From "name=value name=value"; those that are refused stay as they were. */
void settings_from(struct sgen_settings *settings, char *text);

/* program.c */

struct output {
	char *out;
	char *err;
};

/* Between these two, what is printed is kept. */
void output_begin(void);
/* The texts last until the next begin. */
struct output output_end(void);
/* Someone else's text must not reach a terminal as something to obey. */
void expect_harmless(struct output output);
/*
 * Run `sockgen COMMAND...` with the input's first line as further words, and the rest
 * as its peers and files.  @command may be "".
 */
void run_program(const char *command);

#endif
