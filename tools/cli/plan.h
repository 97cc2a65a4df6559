/* SPDX-License-Identifier: GPL-2.0 */
/* Turns a command line into a plan, for the commands that have peers */
#ifndef SGEN_CLI_PLAN_H
#define SGEN_CLI_PLAN_H

#include "sweep.h"

/*
 * Complete @plan, which has its procedure and what only that needs, and then execute
 * and free it.  Returns the exit status.
 */
int run_plan(struct plan *plan, struct options *options, struct document *document,
	     struct sgen_error *error);
/* The test that one point's options ask for */
struct test test_of(const struct options *options);

/* load.c.  Parse --load's NAME=VALUE into @settings, and return its id or a negative errno. */
int load_parse(const struct command *command, const char *text, struct sgen_settings *settings,
	       struct sgen_error *error);
/* @test has one flow, which has all the settings of @options. */
void load_add_flows(struct test *test, const struct options *options);
int check_load(const struct options *options, struct sgen_error *error);

/* check.c: refuse a command line, and each point of its sweep, that cannot work */
int check_peer_flags(const struct options *options, struct sgen_error *error);
int check_sweep(struct sweep *sweep, struct sgen_error *error);
/* A duration for a test that was given no limit */
void default_duration(struct options *options, u64 duration_ns);

#endif
