/* SPDX-License-Identifier: GPL-2.0 */
/* The devices that this process has changed, and will put back however it ends */
#ifndef SGEN_HOST_HOLD_H
#define SGEN_HOST_HOLD_H

#include "model/device_setting.h"

/* A list, with the latest first.  It begins as NULL. */
struct hold;

/* This is setting_change(), once a keeper knows how @device was before its first change. */
int hold_set(struct hold **holds, const char *device, const char *name, const char *value,
	     struct setting_answer *answer, struct sgen_error *error);
/* Returns false if the link does not come up, or a signal comes first. */
bool hold_await_link(struct hold *holds, const char *device);
/* Put every device back, and wait for its link.  It goes on after a failure. */
int holds_release(struct hold **holds, struct sgen_error *error);

#endif
