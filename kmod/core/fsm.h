/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A stream's state machine.  An engine calls sgen_fsm_run(), which does one bounded
 * batch through the engine's operations and says what to wait for.  Running it
 * early does no harm.  What it does in a batch is up to its workload.
 *
 * The engine lets one thread at a time into a state machine.
 */
#ifndef SGEN_CORE_FSM_H
#define SGEN_CORE_FSM_H

#include "pacer.h"
#include "run_state.h"
#include "sockets.h"
#include "sources.h"
#include "unique.h"

/* One batch is no more than this, so that no stream or stop waits long. */
#define SGEN_BATCH_CALLS 32
#define SGEN_BATCH_BYTES SZ_1M

struct sgen_check;
struct sgen_fsm;
struct sgen_pool_worker;

struct sgen_send {
	u32 len; /* for datagrams: cut at the plan's size, or by sgen_craft_size() */
	u64 offset; /* in a byte stream, or in the file */
	const struct sgen_address *to; /* NULL on a connected socket */
	struct sgen_stamp stamp; /* the first datagram's */
	u32 key; /* the stream's, for the unique payload; else 0 */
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
	/* For `verify`, unless @head is all of it: check from @offset to @check->end. */
	void (*scan)(const struct sgen_datagram *datagram, struct sgen_check *check, u32 offset);
};

/* None of these blocks; "nothing now" is -EAGAIN. */
struct sgen_io_ops {
	u64 (*clock)(void);
	/*
	 * Returns the bytes taken, in whole datagrams.  For a file, -EINPROGRESS
	 * means that it is still being read, and -ENODATA that it cannot be.
	 * -ENOMSG is the end of a source whose length was not known.  -EBUSY
	 * is a full transmit queue, which does not tell when it has room again.
	 */
	int (*send)(struct sgen_fsm *fsm, struct sgen_send *send);
	/* A batch of sends is over, so let go of what they shared; optional. */
	void (*flush)(struct sgen_fsm *fsm);
	int (*send_notice)(struct sgen_fsm *fsm, const u8 *wire);
	/* No more payload will be sent; optional. */
	void (*shut)(struct sgen_fsm *fsm);
	int (*backlog)(struct sgen_fsm *fsm, struct sgen_backlog *backlog);
	/*
	 * Take one datagram or GRO batch, and pass each datagram on to
	 * sgen_sink_datagram(); or take at most @room bytes of a byte stream, and for
	 * `verify` pass them on to sgen_verify_stream().  Returns 0 at the end of the
	 * stream, else the number of those bytes, or any positive number for datagrams.
	 */
	int (*receive)(struct sgen_fsm *fsm, u32 room);
	/* Set what only the socket knows. */
	void (*describe)(struct sgen_fsm *fsm, struct sgen_stats *stats);
	/* Is an MPTCP connection only plain TCP by now?  Optional. */
	bool (*fell_back)(struct sgen_fsm *fsm);
};

/*
 * For `reconnect`.  Between its connections, a stream has its home socket: a replier's is
 * the listener, and a requester's carries nothing.  Only the stream's worker calls these.
 */
struct sgen_reconnect_ops {
	/* Put the home socket aside, for sgen_socket_prepare() to make another. */
	void (*open)(struct sgen_fsm *fsm);
	/* Returns 0 once that has connected, -EINPROGRESS, or why it never will. */
	int (*connected)(struct sgen_fsm *fsm);
	/* Put the listener aside for its next connection.  Returns -EAGAIN if there is none. */
	int (*accept)(struct sgen_fsm *fsm, struct sgen_address *peer);
	/* Close the connection if its socket was made, and go back to the home socket. */
	void (*close)(struct sgen_fsm *fsm, bool abort);
	/* Have another stream of the same worker run. */
	void (*wake)(struct sgen_fsm *fsm);
};

enum sgen_phase {
	SGEN_WAITING, /* a datagram sink with no sender */
	SGEN_RUNNING,
	SGEN_DRAINING, /* a sender waits for its backlog to go, */
	SGEN_MARKING, /* sends its end markers, */
	SGEN_CLOSING, /* and waits for those to go */
	SGEN_ENDED,
};

enum sgen_readiness {
	SGEN_UNWATCHED,
	SGEN_READABLE,
	SGEN_READABLE_OR_WRITABLE,
};

struct sgen_wait {
	u64 until_ns; /* 0: run again at once */
	enum sgen_readiness for_socket; /* or until this, if that is sooner */
};

/* How fast a UDP sender goes through its send buffer */
struct sgen_sndbuf {
	u64 since_ns;
	u64 since_cost;
	u64 reserved;
	u32 asked; /* 0 while it is as the socket came */
};

/* The state of an initiator: a sender or a requester */
struct sgen_sender {
	struct sgen_pacer pacer;
	struct sgen_stamp stamp;
	u64 left; /* bytes */
	u64 progress;
	u64 moved_ns; /* when a watched backlog was last seen to move */
	u64 checked_ns;
	u64 checked_bytes; /* sent by then */
	u64 stuck_ns; /* since when it has waited, with @stuck_at for its progress; else 0 */
	u64 stuck_at;
	u64 offset; /* of its part of a file */
	u64 file_asked_ns; /* 0 unless it waits for the file */
	u64 marker_us;
	u64 blocked_ns; /* since when a UDP sender has found no route or no room; else 0 */
	u64 waiting_ns; /* when it last found so */
	u64 batch_ns; /* when a driver sender's last batch began, */
	u32 doorbells; /* and the most calls that it had */
	int outage; /* the errno of a route or link that is down */
	struct sgen_sndbuf sndbuf;
	u32 message_left; /* what a byte stream has not yet taken of the current call */
	u32 remainder; /* bytes that a paced byte stream sent at its deadline */
	u32 segments;
	u32 errors_in_a_row;
	u32 refusals_in_a_row;
	u32 markers_sent;
	u32 address_sum; /* for checksum zero; the engine sets it once the stream has joined */
	bool watches_backlog; /* Its stalls are those of its backlog, not of its replies. */
	bool segmenting; /* UDP_SEGMENT is set on the socket */
};

/* The state of a responder: a sink or a replier */
struct sgen_sink {
	struct sgen_arrivals arrivals; /* of a byte stream */
	struct sgen_sources sources;
	u64 begun; /* streams */
	u32 open; /* sources that have not ended */
	u64 review_ns; /* no source can end before this */
	enum sgen_end last_end; /* of a source */
	u64 batch_ns; /* when the last batch that held any datagrams began */
	u64 batch_cost; /* of this batch's datagrams in socket memory, roughly */
	u32 batch_datagrams;
	bool bursting; /* the last two datagrams were sent in one batch, or cannot tell */
};

/* One CPU's part of a sink that counts on several at once */
struct sgen_sink_cpu {
	struct sgen_source *recent;
	u64 bytes;
	u64 verified_bytes;
	u64 heard_ns;
};

struct sgen_request {
	u64 due_ns; /* Its latency counts from this, */
	u64 sent_ns; /* and reply_timeout from this. */
	u32 sequence; /* of a datagram */
};

struct sgen_requester {
	struct sgen_request *ring; /* the outstanding requests, in the order of sending */
	struct sgen_request only; /* the ring, at a depth of 1 */
	u32 depth;
	u32 oldest; /* its index */
	u32 outstanding;
	u32 newest_answered; /* the highest sequence number */
	u32 reply_part; /* bytes of a reply that is not yet whole, on a byte stream */
	u64 unanswered_ns; /* since when nothing has come back; else 0 */
};

struct sgen_replier {
	u32 request_part; /* bytes of a request that is not yet whole, on a byte stream */
	u32 replies_owed;
	u32 reply_part; /* bytes that the socket has taken of the first of those */
	struct sgen_stamp stamp;
	struct sgen_address asker;
};

enum sgen_step {
	SGEN_STEP_IDLE, /* between connections, or a requester between transactions */
	SGEN_STEP_CONNECTING,
	SGEN_STEP_SENDING,
	SGEN_STEP_RECEIVING,
	SGEN_STEP_CLOSING, /* a replier waits for the peer's FIN */
};

/* The state of either end with `reconnect` */
struct sgen_connection {
	enum sgen_step step;
	bool open;
	bool described; /* The stream's first connection speaks for all. */
	u32 message_left; /* bytes */
	u64 transactions_left;
	union {
		struct {
			u64 began_ns; /* of this attempt at a transaction */
			u64 due_ns; /* earlier than that, if it is behind its rate */
			u64 quiet_ns; /* since when progress has been due; else 0 */
			u64 failing_ns; /* when the first of @failures began */
			u64 retry_ns;
			u32 failures; /* in a row */
			int error; /* the last of those */
		};
		struct {
			struct list_head link; /* among its worker's idle streams; else empty */
			u64 replied; /* bytes on this connection */
		};
	};
};

struct sgen_fsm {
	/* Set by the engine before it joins the run */
	const struct sgen_io_ops *ops;
	const struct sgen_reconnect_ops *reconnect;
	struct sgen_socket *socket;
	struct sgen_address peer;
	enum sgen_copy receive_copy; /* why it copies what it receives, if it does */

	/* The supervisor's */
	struct list_head link; /* on one of its lists, or on a worker's */
	struct sgen_pool_worker *worker; /* NULL unless it is with one */
	struct sgen_histogram *latency; /* that worker's, for a requester */
	u32 cpu; /* likewise; it stays when the stream has ended */

	struct sgen_run_state *run_state;
	const struct sgen_workload *workload;
	u64 index;
	enum sgen_phase phase;
	enum sgen_end end;
	int error;
	enum sgen_copy forbidden_copy; /* what `zerocopy require` has failed for */
	const struct sgen_error *refusal; /* the engine's words for an error that is final */
	/* Sent data may still be queued: the socket should be aborted. */
	bool undelivered;
	bool begun;

	u64 now; /* when this batch began */
	u64 position; /* bytes received on a byte stream */
	u64 surely_acked; /* see sgen_fsm_note_queued() */
	u64 fallback_check_ns; /* when to ask again whether it fell back */

	/* For the unique payload */
	u32 key; /* of what it sends */
	u32 peer_key; /* of a byte stream or of replies; 0 until it is known */
	u8 first_word[SGEN_TAG_SIZE]; /* of a byte stream, which gives that key */

	u64 joined_ns;
	u64 deadline_ns;
	u64 progress_ns;
	u64 notice_ns; /* when the next hello or marker is due */
	struct sgen_stats stats;
	union {
		struct sgen_sender sender;
		struct sgen_sink sink;
	};
	union {
		struct sgen_requester requester;
		struct sgen_replier replier;
		struct sgen_connection connection;
	};
};

/* For sgen_run_state_join() */
void sgen_fsm_init(struct sgen_fsm *fsm, struct sgen_run_state *run_state, u64 index, u64 now);
/* Returns false once the stream has ended. */
bool sgen_fsm_run(struct sgen_fsm *fsm, u64 now, struct sgen_wait *wait);
/* End the stream with an error. */
void sgen_fsm_fail(struct sgen_fsm *fsm, int error);
/* Put the error of a failed stream into words. */
void sgen_fsm_explain(const struct sgen_fsm *fsm, struct sgen_error *error);
void sgen_fsm_free(struct sgen_fsm *fsm);

/* Set what only its socket knows. */
void sgen_fsm_describe(struct sgen_fsm *fsm, struct sgen_stats *stats);
/* Merge the stream's statistics into @total. */
void sgen_fsm_report(struct sgen_fsm *fsm, u64 now, struct sgen_stats *total);
/* Call @visit for its stream, or for each source of an unconnected socket. */
void sgen_fsm_rows(struct sgen_fsm *fsm, u64 now,
		   void (*visit)(const struct sgen_row *row, void *context), void *context);

static inline u64 sgen_fsm_sent(const struct sgen_fsm *fsm)
{
	bool replies = fsm->run_state->plan.role.replies;

	return fsm->stats.value[replies ? SGEN_STAT_REPLY_BYTES : SGEN_STAT_BYTES];
}

/*
 * For a socket that tells only how much memory its unacknowledged data takes.  That is
 * more than the data, so `surely_acked` lags behind until the socket is empty.
 */
static inline void sgen_fsm_note_queued(struct sgen_fsm *fsm, u64 memory)
{
	u64 sent = sgen_fsm_sent(fsm);

	fsm->surely_acked = max(fsm->surely_acked, sent - min(memory, sent));
}

/* With several sizes: that of a sender's message after the next @ahead, which have @bytes */
u32 sgen_sender_size(const struct sgen_fsm *fsm, u32 ahead, u32 bytes);
/* For the engine's send operation: write what varies in the datagrams that lie in @slots. */
void sgen_send_stamp(const struct sgen_run_state *run_state, const struct sgen_send *send,
		     u8 *slots);
/* For the engine's receive operation */
void sgen_sink_datagram(struct sgen_fsm *fsm, const struct sgen_datagram *datagram);

static inline void sgen_sink_checksum_error(struct sgen_fsm *fsm)
{
	/* It is taken for a decoy.  If it was not one, it counts as lost. */
	if (fsm->run_state->settings.checksum == SGEN_CHECKSUM_BAD)
		return;
	sgen_stats_add(&fsm->stats, SGEN_STAT_CORRUPT, 1);
	sgen_stats_add(&fsm->stats, SGEN_STAT_CHECKSUM_ERRORS, 1);
}

/*
 * For an engine that counts in softirq.  Several CPUs may be in here at once, if
 * none is anywhere else in the state machine.  It counts only the next datagram of a
 * source that is @cpu's, and returns false for any other.
 */
bool sgen_sink_datagram_on_cpu(const struct sgen_fsm *fsm, struct sgen_sink_cpu *cpu,
			       const struct sgen_datagram *datagram, u64 now);
/* Give @cpu the source of the datagram that sgen_sink_datagram() has just had. */
void sgen_sink_assign_source(struct sgen_fsm *fsm, struct sgen_sink_cpu *cpu);
/* Call this for each CPU that has counted, before anything else enters the state machine. */
void sgen_sink_fold_cpu(struct sgen_fsm *fsm, struct sgen_sink_cpu *cpu);

#endif
