/* SPDX-License-Identifier: GPL-2.0 */
/* An errno, together with the line that explains it to a person */
#ifndef SGEN_CORE_ERROR_H
#define SGEN_CORE_ERROR_H

#include "base.h"

struct sgen_error {
	int code; /* a negative errno, or 0 */
	char text[252];
};

/* Both return @code, so that a caller can end with "return sgen_fail(...)". */
__printf(3, 4) int sgen_fail(struct sgen_error *error, int code, const char *format, ...);
/* Appends the meaning of @code: "cannot bind: address already in use". */
__printf(3, 4) int sgen_fail_errno(struct sgen_error *error, int code, const char *format, ...);
/* So that a stranger's @text cannot steer a terminal; it is returned. */
char *sgen_mask_controls(char *text, const char *spared);

#endif
