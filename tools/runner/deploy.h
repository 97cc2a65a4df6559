/* SPDX-License-Identifier: GPL-2.0 */
/* --deploy: the static program goes to an ssh: peer, over the login that then runs it. */
#ifndef SGEN_RUNNER_DEPLOY_H
#define SGEN_RUNNER_DEPLOY_H

#include "lib/human.h"
#include "lib/os.h"

struct deployment {
	char *program; /* NULL without --deploy */
	size_t len;
};

/* Read the program at @path, or with NULL, find it.  The caller frees `program`. */
int deploy_load(struct deployment *deployment, const char *path, struct sgen_error *error);
/* What ssh runs in place of the program's name */
struct human deploy_command(const struct deployment *deployment);
/* Succeeds too if the other end of @fd has gone, since its last words explain that. */
int deploy_send(const struct deployment *deployment, int fd, u64 patience_ns,
		struct sgen_error *error);

#endif
