// SPDX-License-Identifier: GPL-2.0
#include <search.h>

#include "index.h"
#include "os.h"

struct numbered {
	const char *key;
	size_t number;
	char chars[];
};

static int by_key(const void *a, const void *b)
{
	return strcmp(((const struct numbered *)a)->key, ((const struct numbered *)b)->key);
}

ssize_t index_find(const struct index *index, const char *key)
{
	struct numbered **found = tfind(&(struct numbered){ key }, &index->tree, by_key);

	return found ? (ssize_t)(*found)->number : -1;
}

size_t index_add(struct index *index, const char *key)
{
	ssize_t number = index_find(index, key);
	struct numbered *entry;

	if (number >= 0)
		return number;
	entry = allocate(sizeof(*entry) + strlen(key) + 1);
	entry->key = memcpy(entry->chars, key, strlen(key));
	entry->number = index->count;
	or_exit(tsearch(entry, &index->tree, by_key));
	index->keys = make_room(index->keys, index->count, sizeof(*index->keys));
	index->keys[index->count] = entry->key;
	return index->count++;
}

size_t index_take(struct index *index, char *key)
{
	size_t number = index_add(index, key);

	free(key);
	return number;
}

void index_free(struct index *index)
{
	tdestroy(index->tree, free);
	free(index->keys);
	*index = (struct index){};
}
