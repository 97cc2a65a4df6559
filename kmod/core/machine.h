/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One socket's part in a flow, as a state machine.  An engine calls
 * sgen_machine_run(), which does one bounded batch through the engine's
 * operations and says what to wait for.  Running it early does no harm.
 *
 * The engine lets one thread at a time into a machine.
 */
#ifndef SGEN_CORE_MACHINE_H
#define SGEN_CORE_MACHINE_H

#include "pacer.h"
#include "roster.h"
#include "sockets.h"
#include "sources.h"

/* One batch is no more than this, so that no stream or stop waits long. */
#define SGEN_BATCH_CALLS 32
#define SGEN_BATCH_BYTES SZ_1M

struct sgen_machine;

struct sgen_send {
	u32 len; /* for datagrams: cut at the plan's size */
	u64 offset; /* TCP's, in the stream */
	struct sgen_stamp stamp; /* the first datagram's */
	enum sgen_copy copied; /* the engine's answer */
};

/* What has been sent, but is not yet gone */
struct sgen_backlog {
	u64 bytes;
	u64 progress; /* changes whenever the peer, or else the queue, moves on */
	bool awaited; /* such a change is due */
};

struct sgen_datagram {
	const struct sgen_address *source;
	const u8 *head; /* SGEN_HEAD_SIZE bytes, or all of it */
	u32 len;
	bool damaged; /* the payload after the header failed verification */
};

/* None of these blocks; "nothing now" is -EAGAIN. */
struct sgen_io_ops {
	u64 (*clock)(void);
	/* Returns the bytes taken: all of them, for datagrams. */
	int (*send)(struct sgen_machine *machine, struct sgen_send *send);
	int (*send_notice)(struct sgen_machine *machine, const u8 *wire);
	/* No more payload will be sent; optional. */
	void (*shut)(struct sgen_machine *machine);
	int (*backlog)(struct sgen_machine *machine, struct sgen_backlog *backlog);
	/*
	 * Take one datagram or GRO batch, and pass each datagram on to
	 * sgen_sink_datagram(); or take at most @room bytes of TCP, counting what
	 * fails verification as corrupt.  Returns 0 at the end of the stream,
	 * else the bytes of TCP or any positive number.
	 */
	int (*receive)(struct sgen_machine *machine, u32 room);
	/* Set what only the socket knows. */
	void (*describe)(struct sgen_machine *machine, struct sgen_stats *stats);
};

enum sgen_phase {
	SGEN_WAITING, /* a datagram sink with no sender */
	SGEN_RUNNING,
	SGEN_DRAINING, /* a sender waits for its backlog to go, */
	SGEN_MARKING, /* sends its end markers, */
	SGEN_CLOSING, /* and waits for those to go */
	SGEN_ENDED,
};

struct sgen_wait {
	u64 until_ns; /* 0: run again at once */
	bool for_socket; /* or until the socket is ready, if that is sooner */
};

struct sgen_sender {
	struct sgen_pacer pacer;
	struct sgen_stamp stamp;
	u64 left; /* bytes */
	u64 progress;
	u64 checked_ns;
	u64 marker_us;
	u32 message_left; /* what TCP has not yet taken of the current call */
	u32 segments;
	u32 errors_in_a_row;
	u32 refusals_in_a_row;
	u32 markers_sent;
	bool segmenting; /* UDP_SEGMENT is set on the socket */
};

struct sgen_sink {
	struct sgen_arrivals arrivals; /* TCP's */
	struct sgen_sources sources;
	u64 begun; /* streams */
	u32 open; /* sources that have not ended */
	u64 review_ns; /* no source can end before this */
	enum sgen_end last_end; /* of a source */
	enum sgen_copy copied; /* set by the engine */
};

struct sgen_machine {
	/* Set by the engine before it joins the roster */
	const struct sgen_io_ops *ops;
	struct sgen_socket *socket;
	struct sgen_address peer;

	struct sgen_roster *roster;
	u64 index;
	enum sgen_phase phase;
	enum sgen_end end;
	int error;
	/* Sent data may still be queued: the socket should be aborted. */
	bool undelivered;
	bool begun;

	u64 now; /* when this batch began */
	u64 joined_ns;
	u64 deadline_ns;
	u64 progress_ns;
	u64 notice_ns; /* when the next hello or marker is due */
	struct sgen_stats stats;
	union {
		struct sgen_sender sender;
		struct sgen_sink sink;
	};
};

/* Returns false once the machine has ended. */
bool sgen_machine_run(struct sgen_machine *machine, u64 now, struct sgen_wait *wait);
/* End a machine that the engine cannot run. */
void sgen_machine_fail(struct sgen_machine *machine, int error);
void sgen_machine_free(struct sgen_machine *machine);

/* Merge the machine's figures into @total. */
void sgen_machine_report(struct sgen_machine *machine, u64 now, struct sgen_stats *total);
/* Call @visit for its stream, or for each source of an unconnected socket. */
void sgen_machine_rows(struct sgen_machine *machine, u64 now,
		       void (*visit)(const struct sgen_row *row, void *context), void *context);

/* For the engine's send operation: stamp the datagrams that lie in @slots. */
void sgen_send_stamp(const struct sgen_plan *plan, const struct sgen_send *send, u8 *slots);
/* For the engine's receive operation */
void sgen_sink_datagram(struct sgen_machine *machine, const struct sgen_datagram *datagram);

/* The rest is for the core alone. */
void sgen_machine_init(struct sgen_machine *machine, struct sgen_roster *roster, u64 index,
		       u64 now);
void sgen_machine_enter(struct sgen_machine *machine, enum sgen_phase phase);
void sgen_machine_finish(struct sgen_machine *machine, enum sgen_end end);
void sgen_machine_explain(const struct sgen_machine *machine, struct sgen_error *error);
void sgen_machine_count(struct sgen_machine *machine, u64 bytes, enum sgen_copy copied);

void sgen_sender_init(struct sgen_machine *machine);
struct sgen_wait sgen_sender_run(struct sgen_machine *machine);
void sgen_sender_report(const struct sgen_machine *machine, u64 now, struct sgen_stats *stats);

void sgen_sink_init(struct sgen_machine *machine);
struct sgen_wait sgen_sink_run(struct sgen_machine *machine);
void sgen_sink_report(const struct sgen_machine *machine, u64 now, struct sgen_stats *stats);
void sgen_sink_report_source(const struct sgen_machine *machine, const struct sgen_source *source,
			     u64 now, struct sgen_stats *stats);

#define SGEN_AGAIN ((struct sgen_wait){ 0, false })

static inline struct sgen_wait sgen_sleep_until(u64 until_ns)
{
	return (struct sgen_wait){ until_ns, false };
}

static inline struct sgen_wait sgen_poll_until(u64 until_ns)
{
	return (struct sgen_wait){ until_ns, true };
}

#endif
