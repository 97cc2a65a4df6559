/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Has an agent change the devices of its host.  The agent must be one that was started
 * for us, and must not be in a test.  It puts everything back when it ends, however it ends.
 *
 * These fail only if the agent does, and it is then lost.
 */
#ifndef SGEN_RUNNER_CONFIGURE_H
#define SGEN_RUNNER_CONFIGURE_H

#include "host/config.h"
#include "runner.h"

/* [DEVICE/]NAME=VALUE, with the name and the value each in one spelling */
struct assignment {
	char device[IFNAMSIZ]; /* "" for that of the route */
	char name[SETTING_NAME];
	char value[16];
};

int assignment_parse(const char *text, struct assignment *assignment, struct sgen_error *error);

/* The device by which the first flow of @test leaves @end */
int runner_find_device(struct runner *runner, const struct test *test, enum end end,
		       char device[IFNAMSIZ], struct sgen_error *error);

/*
 * @value is a number, "on", "off", "up", "down" or "max"; NULL only reads the setting.
 * This does not wait for the link.  The caller frees @answer.
 */
int peer_set(struct peer *peer, const char *device, const char *name, const char *value,
	     struct setting_answer *answer, struct sgen_error *error);
/* Returns 1 once the link is up and its addresses can be used, or 0 after 20 seconds. */
int peer_await_link(struct peer *peer, const char *device, struct sgen_error *error);
/* Put everything back now, and wait for the links.  This fails if a driver refuses. */
int peer_restore(struct peer *peer, struct sgen_error *error);

/* Apply the test's --set and --peer-set, and wait for the links.  A refusal is a failure. */
int runner_configure(struct runner *runner, const struct test *test, struct sgen_error *error);

#endif
