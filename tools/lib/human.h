/* SPDX-License-Identifier: GPL-2.0 */
/* Numbers and names as people read them.  Each is for use within one printf(). */
#ifndef SGEN_LIB_HUMAN_H
#define SGEN_LIB_HUMAN_H

#include "core/base.h"

struct human {
	char text[256];
};

__printf(1, 2) struct human human_format(const char *format, ...);
struct human human_bits(double bits_per_second);
struct human human_bytes(double bytes);
struct human human_time(double ns);
struct human human_time_change(double ns);
struct human human_whole(double value);
struct human human_tenths(double value);
struct human human_percent(double percent);
/* Someone else's text, with nothing left in it that a terminal would obey */
struct human human_name(const char *name);

#endif
