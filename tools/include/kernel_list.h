/* SPDX-License-Identifier: GPL-2.0 */
/* The part of the kernel's circular lists that kmod/core/ and the user engine use */
#ifndef SGEN_KERNEL_LIST_H
#define SGEN_KERNEL_LIST_H

#include <stdbool.h>

struct list_head {
	struct list_head *next;
	struct list_head *prev;
};

static inline void INIT_LIST_HEAD(struct list_head *head)
{
	head->next = head;
	head->prev = head;
}

static inline bool list_empty(const struct list_head *head)
{
	return head->next == head;
}

static inline void list_add_tail(struct list_head *entry, struct list_head *head)
{
	*entry = (struct list_head){ head, head->prev };
	head->prev->next = entry;
	head->prev = entry;
}

static inline void list_del(struct list_head *entry)
{
	entry->prev->next = entry->next;
	entry->next->prev = entry->prev;
}

static inline void list_move_tail(struct list_head *entry, struct list_head *head)
{
	list_del(entry);
	list_add_tail(entry, head);
}

#define list_first_entry(head, type, member) container_of((head)->next, type, member)

/* It ends by the link, since the head is in no entry and may be less aligned than one. */
#define list_for_each_entry(entry, head, member)                                                  \
	for (struct list_head *_head = (head), *_at = _head->next;                                \
	     _at != _head && ((entry) = container_of(_at, typeof(*(typeof(entry))NULL), member)); \
	     _at = _at->next)

#endif
