/* SPDX-License-Identifier: GPL-2.0 */
/* What a plan says about a qualification, and the table of its cases */
#ifndef SGEN_RUNNER_QUALIFY_H
#define SGEN_RUNNER_QUALIFY_H

#include "output/qualification.h"

struct rig;

struct qualify_case {
	const char *name;
	const char *summary;
	/* It passes by returning 0. */
	int (*run)(struct rig *rig, const struct qualify_case *self);
	const char *changes; /* what it does to the device, as in --replay; NULL for nothing */
	bool on_request; /* only --seed or --replay selects it */
};

/* It ends with an entry that has no name. */
extern const struct qualify_case qualify_cases[];

struct qualify_plan {
	u64 selected; /* a bit for each row of the table */
	enum case_style style;
	const char *command; /* with the options that any repeat needs */
	const char *to[2]; /* the peer's data addresses, if they were given */
	bool force;
	u64 seed;
	u64 mix_ns;
	const char *replay;
};

/* "ring-tx=64,link=flap" as a list of steps, in one spelling */
int parse_steps(const char *text, struct text_list *steps, struct sgen_error *error);

#endif
