/* SPDX-License-Identifier: GPL-2.0 */
/* What moves the data: the module, or threads of this process */
#ifndef SGEN_ENGINE_ENGINE_H
#define SGEN_ENGINE_ENGINE_H

#include "core/histogram.h"
#include "core/size_counts.h"
#include "socket.h"

enum engine_choice {
	ENGINE_AUTO,
	ENGINE_KERNEL,
	ENGINE_USER, /* the best that userspace can do */
	ENGINE_PLAIN, /* a call and a copy for each message */
};

/* One flow */
struct engine {
	const struct engine_ops *ops;
	int wake_fd; /* readable when the state may have changed; never blocks */
};

struct engine_ops {
	const char *name;
	/* Can it run these settings here?  If not, say what to do. */
	int (*check)(const struct sgen_settings *settings, struct sgen_error *error);
	/* The sockets become the engine's, even if it fails and returns NULL. */
	struct engine *(*start)(const struct sgen_settings *settings, struct sockets *sockets,
				struct sgen_error *error);
	/* @failure is why the flow failed; @error is why it cannot be read. */
	int (*sample)(struct engine *engine, struct sgen_stats *stats, struct sgen_error *failure,
		      struct sgen_error *error);
	void (*rows)(struct engine *engine,
		     void (*visit)(const struct sgen_row *row, void *context), void *context);
	void (*histogram)(struct engine *engine,
			  void (*visit)(const struct sgen_bucket *bucket, void *context),
			  void *context);
	/* The flow ends within a second. */
	void (*stop)(struct engine *engine);
	void (*destroy)(struct engine *engine);
	/* Returns false if the flow has not counted by size, or if that cannot be read. */
	bool (*sizes)(struct engine *engine,
		      void (*visit)(const struct sgen_size_count *count, void *context),
		      void *context);
};

extern const struct engine_ops kernel_engine, user_engine, plain_engine;

int engine_parse(const char *text, enum engine_choice *choice, struct sgen_error *error);
const char *engine_name(enum engine_choice choice);
/* Returns NULL if none will do.  @note is set if `auto` passed the module over. */
const struct engine_ops *engine_choose(enum engine_choice choice,
				       const struct sgen_settings *settings,
				       struct sgen_error *note, struct sgen_error *error);
/* Dialects and caps set fields themselves, and the engines rely on the ranges. */
int engine_check_ranges(const struct sgen_settings *settings, struct sgen_error *error);

#endif
