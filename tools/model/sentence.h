/* SPDX-License-Identifier: GPL-2.0 */
/* Texts of any length, built piece by piece */
#ifndef SGEN_MODEL_SENTENCE_H
#define SGEN_MODEL_SENTENCE_H

#include <stdarg.h>

#include "codec.h"

/* @separator goes in between, unless @text is empty. */
__printf(3, 4) void text_append(struct text *text, const char *separator, const char *format, ...);
__printf(3, 0) void text_vappend(struct text *text, const char *separator, const char *format,
				 va_list arguments);

#endif
