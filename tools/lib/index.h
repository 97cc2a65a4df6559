/* SPDX-License-Identifier: GPL-2.0 */
/* Numbers distinct keys from 0, in the order in which they first come.  It begins zeroed. */
#ifndef SGEN_LIB_INDEX_H
#define SGEN_LIB_INDEX_H

#include <sys/types.h>

struct index {
	void *tree;
	const char **keys; /* by number */
	size_t count;
};

/* Returns the key's number, which is the old count if the key is new. */
size_t index_add(struct index *index, const char *key);
/* The same, and it frees @key. */
size_t index_take(struct index *index, char *key);
/* Returns -1 if the key is not there. */
ssize_t index_find(const struct index *index, const char *key);
void index_free(struct index *index);

#endif
