/* SPDX-License-Identifier: GPL-2.0 */
/* A flow: its settings, and its life from mkdir to rmdir */
#ifndef SGEN_FLOW_H
#define SGEN_FLOW_H

#include <linux/workqueue.h>

#include "netns.h"
#include "owner.h"
#include "run.h"

struct sgen_flow {
	char name[32]; /* for the names of its threads */
	struct sgen_netns netns;
	/* This alone advances the run's supervisor. */
	struct delayed_work work;
	wait_queue_head_t ended;

	/* Covers all that follows, and all of the run but for the workers' part */
	struct mutex lock;
	struct sgen_settings settings;
	struct sgen_file *file; /* what the setting named when it was written */
	struct sgen_adoption adoption;
	struct sgen_owner owner;
	struct sgen_run *run; /* the current one, or the last */
	enum sgen_state told; /* to the owner */
	unsigned long runs_started;
	unsigned long runs_ended;
};

/* The flow is in the caller's namespace. */
void sgen_flow_init(struct sgen_flow *flow, const char *name);
/* Stop it, wait for that, and let go of all it holds. */
void sgen_flow_destroy(struct sgen_flow *flow);

/* These take the lock.  When they fail, nothing has changed. */
int sgen_flow_set(struct sgen_flow *flow, enum sgen_setting_id id, const char *text,
		  struct sgen_error *error);
int sgen_flow_set_fds(struct sgen_flow *flow, char *text, struct sgen_error *error);
int sgen_flow_set_owner(struct sgen_flow *flow, char *text, struct sgen_error *error);
int sgen_flow_start(struct sgen_flow *flow, struct sgen_error *error);
/* Returns once the run has ended, or the caller has been killed. */
void sgen_flow_stop(struct sgen_flow *flow);

/* With the lock held */
enum sgen_state sgen_flow_state(struct sgen_flow *flow);

int sgen_flows_init(void);
void sgen_flows_exit(void);

#endif
