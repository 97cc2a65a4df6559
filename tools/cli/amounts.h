/* SPDX-License-Identifier: GPL-2.0 */
/* How the flags that take a number read it, and within what range */
#ifndef SGEN_CLI_AMOUNTS_H
#define SGEN_CLI_AMOUNTS_H

#include "flags.h"

static inline void *field_of(struct options *options, const struct flag *flag)
{
	return (char *)options + flag->target;
}

int take_amount(struct options *options, const struct flag *flag, const char *text,
		struct sgen_error *error);
int take_limit(struct options *options, const struct flag *flag, const char *text,
	       struct sgen_error *error);
int take_silence(struct options *options, const struct flag *flag, const char *text,
		 struct sgen_error *error);
int take_times(struct options *options, const struct flag *flag, const char *text,
	       struct sgen_error *error);
int take_interval(struct options *options, const struct flag *flag, const char *text,
		  struct sgen_error *error);
int take_port(struct options *options, const struct flag *flag, const char *text,
	      struct sgen_error *error);
int take_ports(struct options *options, const struct flag *flag, const char *text,
	       struct sgen_error *error);
int take_threshold(struct options *options, const struct flag *flag, const char *text,
		   struct sgen_error *error);
int take_percent(struct options *options, const struct flag *flag, const char *text,
		 struct sgen_error *error);
int take_inner_percent(struct options *options, const struct flag *flag, const char *text,
		       struct sgen_error *error);

#endif
