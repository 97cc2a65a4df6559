/* SPDX-License-Identifier: GPL-2.0 */
/* Results in files */
#ifndef SGEN_MODEL_STORE_H
#define SGEN_MODEL_STORE_H

#include "document.h"
#include "lib/file.h"

#define RESULT_BYTES_MAX (256 * SZ_1M)
#define RESULT_VALUES_MAX 10000000
#define RESULT_DEPTH_MAX 32

/* Write @value as JSON, and a newline. */
void write_value(struct value value, bool on_one_line, FILE *out);
/* It is indented, unless that alone might take it beyond RESULT_BYTES_MAX. */
void write_document(const struct document *document, FILE *out);
/* Keep the runs so far beside @path, in case the machine goes down. */
void results_checkpoint(const char *path, const struct document *document);
/* This also removes the checkpoint.  Without a finished run, no file is replaced. */
int results_save(const char *path, const struct document *document, struct sgen_error *error);

/* The path "-" is standard input.  On failure @file is left empty. */
int results_load(struct saved_file *file, const char *path, struct sgen_error *error);
/* The same from memory, where @text has a NUL after it */
int results_parse(struct saved_file *file, const char *text, size_t len, struct sgen_error *error);
/* Refuse text that is beyond the limits, without parsing it. */
int results_check_limits(const char *text, size_t len, struct sgen_error *error);

#endif
