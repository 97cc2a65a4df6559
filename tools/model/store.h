/* SPDX-License-Identifier: GPL-2.0 */
/* Results on disk */
#ifndef SGEN_MODEL_STORE_H
#define SGEN_MODEL_STORE_H

#include <jansson.h>

#include "lib/file.h"

#define RESULT_BYTES_MAX (256 * SZ_1M)
#define RESULT_VALUES_MAX 10000000
#define RESULT_DEPTH_MAX 32

/* Might indentation alone take it beyond RESULT_BYTES_MAX? */
bool results_need_one_line(const json_t *document);
/* Keep the runs so far beside @path, in case the machine goes down. */
void results_checkpoint(const char *path, const json_t *document);
/* This also removes the checkpoint.  Without a finished run, no file is replaced. */
int results_save(const char *path, const json_t *document, struct sgen_error *error);

/*
 * All the documents of a file as one, with `runs`, `failures` and `errors`.  Each
 * run then says whether it is `complete`.  The path "-" is standard input.
 */
json_t *results_load(const char *path, struct sgen_error *error);
/* Likewise from memory; @text has a NUL after it. */
json_t *results_parse(const char *text, size_t len, struct sgen_error *error);
/* Refuse text that is beyond the limits, without parsing it. */
int results_check_limits(const char *text, size_t len, struct sgen_error *error);
/* Refuse a document in which a key that is known has the wrong kind of value. */
int results_check_shape(const json_t *document, struct sgen_error *error);

#endif
