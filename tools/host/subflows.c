// SPDX-License-Identifier: GPL-2.0
#include <sys/ioctl.h>

#include "lib/os.h"
#include "mptcp.h"
#include "subflows.h"

/* A peer can open and close subflows without end. */
#define ENTRIES_MAX 1024

struct entry {
	u32 stream;
	bool closed;
	struct subflow_state before;
	struct subflow_state last;
};

struct subflow_log {
	bool initiates;
	struct entry *entries;
	size_t count;
};

struct subflow_log *subflow_log_create(bool initiates)
{
	struct subflow_log *log = allocate(sizeof(*log));

	log->initiates = initiates;
	return log;
}

/* NULL if there is no room for another */
static struct entry *entry_of(struct subflow_log *log, u32 stream,
			      const struct subflow_state *state)
{
	struct entry *entry;

	/* One that comes back between the same ports counts from 0 again. */
	for (entry = log->entries; entry < log->entries + log->count; entry++)
		if (entry->stream == stream &&
		    !memcmp(&entry->last, state, offsetof(struct subflow_state, acked_bytes)) &&
		    entry->last.acked_bytes <= state->acked_bytes &&
		    entry->last.received_bytes <= state->received_bytes)
			return entry;
	if (log->count == ENTRIES_MAX)
		return NULL;
	log->entries = make_room(log->entries, log->count, sizeof(*log->entries));
	entry = &log->entries[log->count++];
	*entry = (struct entry){ stream };
	return entry;
}

void subflow_log_read(struct subflow_log *log, u32 stream, int fd)
{
	struct subflow_state states[SUBFLOWS_MAX];
	int count = mptcp_read_subflows(fd, states), i;
	struct entry *entry;

	for (entry = log->entries; entry < log->entries + log->count; entry++)
		entry->closed |= entry->stream == stream;
	for (i = 0; i < count; i++) {
		entry = entry_of(log, stream, &states[i]);
		if (!entry)
			continue;
		entry->last = states[i];
		entry->closed = false;
	}
}

void subflow_log_begin(struct subflow_log *log, u32 stream, int fd)
{
	size_t i = log->count;
	int unread = 0;

	subflow_log_read(log, stream, fd);
	/* Then the sender has begun already, on a new connection. */
	if (!log->initiates && !ioctl(fd, FIONREAD, &unread) && unread)
		return;
	for (; i < log->count; i++)
		log->entries[i].before = log->entries[i].last;
}

static struct text as_text(const struct sockaddr_storage *storage)
{
	char text[SGEN_ADDRESS_TEXT];
	union sgen_sockaddr sockaddr;
	struct sgen_address address;

	memcpy(&sockaddr, storage, sizeof(sockaddr));
	sgen_address_from_sockaddr(&address, &sockaddr);
	return text_new(sgen_address_format(&address, text));
}

struct subflow_list subflow_log_result(const struct subflow_log *log)
{
	struct subflow_list list = {};
	size_t i;

	for (i = 0; log && i < log->count; i++) {
		const struct entry *entry = &log->entries[i];
		const struct subflow_state *last = &entry->last, *before = &entry->before;
		struct subflow *subflow = subflow_list_append(&list);

		*subflow = (struct subflow){
			.present = true,
			.stream = count_of(entry->stream),
			.local = as_text(&last->local),
			.remote = as_text(&last->remote),
			.bytes = count_of(last->received_bytes - before->received_bytes),
			.closed = boolean_of(entry->closed),
		};
		if (!log->initiates)
			continue;
		subflow->bytes = count_of(last->acked_bytes - before->acked_bytes);
		subflow->retransmits = count_of(last->retransmits - before->retransmits);
		subflow->rtt_ns = count_of((u64)last->rtt_us * NSEC_PER_USEC);
	}
	return list;
}

void subflow_log_free(struct subflow_log *log)
{
	if (log)
		free(log->entries);
	free(log);
}
