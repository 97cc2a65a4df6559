/* SPDX-License-Identifier: GPL-2.0 */
/* iperf3.  After the handshake, client and server run and report a test in the same way. */
#ifndef SGEN_DIALECTS_IPERF3_H
#define SGEN_DIALECTS_IPERF3_H

#include "core/version.h"
#include "dialects/dialect.h"
#include "engine/payload_source.h"
#include "model/json.h"
#include "model/thinning.h"

#define IPERF3_PORT 5201
/* pScheduler goes by this to tell which padding a login has. */
#define IPERF3_PROTOCOL "3.17"
#define IPERF3_VERSION "iperf " IPERF3_PROTOCOL " (sockgen " SGEN_VERSION ")"
#define IPERF3_COOKIE 37
#define IPERF3_TCP_BLOCK 131072
#define IPERF3_UDP_BLOCK 1460
#define IPERF3_SCTP_BLOCK 65536
#define IPERF3_BLOCK_MAX SZ_1M
#define IPERF3_BURST_MAX 1000
#define IPERF3_UDP_REQUEST "9876"
#define IPERF3_UDP_REPLY "6789"
#define IPERF3_UDP_GREETING 4

/* Each is one byte on the control connection. */
enum iperf3_state {
	IPERF3_TEST_START = 1,
	IPERF3_TEST_RUNNING = 2,
	IPERF3_TEST_END = 4,
	IPERF3_PARAM_EXCHANGE = 9,
	IPERF3_CREATE_STREAMS = 10,
	IPERF3_SERVER_TERMINATE = 11,
	IPERF3_CLIENT_TERMINATE = 12,
	IPERF3_EXCHANGE_RESULTS = 13,
	IPERF3_DISPLAY_RESULTS = 14,
	IPERF3_DONE = 16,
	IPERF3_SERVER_ERROR = 0xfe,
	IPERF3_ACCESS_DENIED = 0xff,
};

/* What the client asks for.  0 is "not set". */
struct iperf3_params {
	u64 udp;
	u64 sctp;
	u64 mptcp;
	u64 reverse;
	u64 bidir;
	u64 nodelay;
	u64 wide_counters;
	u64 repeating;
	u64 zerocopy;
	u64 skip_rx_copy;
	u64 gso;
	u64 gro;
	u64 dont_fragment;
	u64 wants_output;
	u64 omit_ns;
	u64 time_ns;
	u64 bytes;
	u64 blocks;
	u64 streams; /* each way */
	u64 length;
	u64 rate; /* of each stream */
	u64 burst;
	u64 pacing_us;
	u64 fq_rate;
	u64 window;
	u64 mss;
	u64 tos;
	u64 flow_label;
	u64 server_cpu; /* SGEN_AUTO if it is not set */
	const char *congestion;
	const char *title;
	const char *extra_data;
};

/* A parameter, on the wire */
struct iperf3_param {
	const char *key;
	size_t offset;
	enum {
		IPERF3_BOOLEAN,
		IPERF3_SWITCH, /* travels as the number 1 */
		IPERF3_TEXT,
		IPERF3_NUMBER,
		IPERF3_ALWAYS, /* a number that is sent even if it is 0 */
	} kind;
	enum sgen_unit unit;
	u64 least;
	u64 most;
};

/* It ends with an entry that has no key. */
extern const struct iperf3_param iperf3_param_table[];

enum {
	IPERF3_KEEP_IDLE,
	IPERF3_KEEP_GAP,
	IPERF3_KEEP_PROBES,
	IPERF3_KEEP_PARTS
};

struct iperf3_options {
	struct iperf3_params params;
	const char *host; /* NULL for a server */
	const char *pid_file;
	const char *log_file;
	const char *file;
	const char *time_format; /* NULL without --timestamps */
	bool serves;
	bool once;
	bool daemon;
	bool json;
	bool json_stream;
	bool full_output;
	bool verbose;
	bool version;
	char unit; /* or 0 to choose */
	u64 interval_ns;
	u64 client_port;
	u64 connect_timeout_ms;
	u64 receive_timeout_ms;
	u64 send_timeout_ms;
	u64 keep_alive[IPERF3_KEEP_PARTS];
	u64 sctp_streams;
	const char *xbind[1 + EXTRA_ADDRESSES_MAX];
	u32 xbind_count;

	/* A server's limits; 0 is none. */
	u64 idle_ns;
	u64 time_limit_ns;
	u64 rate_limit;
	u64 rate_span_ns;

	const char *key_file; /* public at a client, private at a server */
	const char *user;
	const char *password;
	const char *users_file;
	u64 skew_seconds;
	bool pkcs1;
};

/* One end's count, of a stream or of several */
struct iperf3_counts {
	double start;
	double end;
	double jitter; /* seconds */
	s64 bytes;
	s64 packets; /* at a receiver, with the lost ones */
	s64 lost;
	s64 reordered;
	s64 retransmits; /* -1 if it is not known */
};

struct iperf3_stream {
	/* These three count from the very start. */
	struct iperf3_counts now;
	struct iperf3_counts marked; /* at the end of the last interval */
	struct iperf3_counts omitted;
	s64 written; /* by a sender, acknowledged or not */
	struct iperf3_counts peer; /* its result, less what was omitted */
	struct iperf3_counts trimmed; /* its own result, once cut down to what the peer sent */
	bool is_trimmed;
	s64 peer_packets; /* from the very start */

	u64 max_cwnd;
	u64 max_wnd;
	u64 min_rtt_us;
	u64 max_rtt_us;
	u64 total_rtt_us;
	u64 rtt_samples;
};

/* The streams of one direction */
struct iperf3_flow {
	bool sends;
	struct sgen_settings settings;
	struct sockets sockets;
	struct iperf3_stream *streams;
	struct meter meter;
	u64 over_ns; /* when it was seen to have ended by itself; else 0 */
	struct meter overflow; /* takes what comes after the amount that was asked for */
};

struct iperf3_file {
	struct payload_source source;
	int fd;
	int failure; /* a negative errno, from the worker */
};

struct iperf3_test {
	const struct local_host *local;
	const struct iperf3_options *options;
	struct iperf3_params params;
	int control;
	struct sgen_address peer;
	char cookie[IPERF3_COOKIE];
	struct iperf3_flow flows[2];
	u32 flow_count;
	struct iperf3_file file;

	u64 ready_ns; /* when all streams were there */
	u64 started_ns; /* 0 until it runs */
	u64 due_ns; /* the end of this interval */
	/* Where the span of --server-bitrate-limit began */
	u64 span_ns;
	u64 span_bytes;
	bool omitting;
	u64 intervals;
	u64 omitted_intervals; /* among those that a client keeps for -J */
	struct rusage before;

	json_t *request; /* which holds the texts of a server's @params */
	json_t *peer_results;
	json_t *document;
	char *transcript; /* for a client that wants the server's output; else NULL */
	size_t transcript_len;
};

static inline bool iperf3_has_amount(const struct iperf3_params *params)
{
	return params->bytes || params->blocks;
}

/* command_line.c */
void iperf3_print_options(void);
int iperf3_options_parse(struct iperf3_options *options, struct local_host *local, int argc,
			 char **argv, struct sgen_error *error);

/* params.c */
json_t *iperf3_params_to_json(const struct iperf3_params *params);
int iperf3_params_from_json(struct iperf3_params *params, json_t *request,
			    struct sgen_error *error);
/* Refuse what this end cannot do. */
int iperf3_check_params(const struct iperf3_options *options, const struct iperf3_params *params,
			struct sgen_error *error);
/* The amount of one direction, in whole blocks as iperf3 moves it */
u64 iperf3_blocks(const struct iperf3_params *params);
/* Make the test's flows, all but their sockets. */
int iperf3_translate(struct iperf3_test *test, struct sgen_error *error);
/* Apply what is no setting of sockgen's. */
int iperf3_tune(const struct iperf3_test *test, int fd, struct sgen_error *error);

/* protocols.c */
enum sgen_protocol_id iperf3_protocol(const struct iperf3_params *params);
u64 iperf3_usual_length(const struct iperf3_params *params);
/* For SCTP: take -X's first address into @first, which keeps its port, and the rest. */
int iperf3_place_sctp(const struct iperf3_test *test, struct sgen_address *first,
		      struct socket_extras *extras, struct sgen_error *error);
/*
 * Make @gate, a copy of the server, listen for the test's streams.  The server listens
 * on @control, and the client has @reached it.  Close the gate even if this fails.
 */
int iperf3_open_gate(const struct iperf3_test *test, const struct sgen_address *control,
		     const struct sgen_address *reached, struct server *gate,
		     struct sgen_error *error);
void iperf3_close_gate(const struct server *server, struct server *gate);

/* Only then are retransmits, a cwnd and the congestion control reported. */
static inline bool iperf3_is_tcp(const struct iperf3_params *params)
{
	return iperf3_protocol(params) == SGEN_TCP;
}

/* control.c */
void iperf3_test_init(struct iperf3_test *test, const struct local_host *local,
		      const struct iperf3_options *options, int control);
/* Tell the peer of a failure, and free all but the control connection. */
void iperf3_test_end(struct iperf3_test *test, const struct sgen_error *error);
void iperf3_keep_alive(const struct iperf3_test *test);
int iperf3_send_state(const struct iperf3_test *test, u8 state, struct sgen_error *error);
/* Any other state fails, with what it means. */
int iperf3_expect(const struct iperf3_test *test, u8 state, struct sgen_error *error);
/* @message is used up. */
int iperf3_send_json(const struct iperf3_test *test, json_t *message, struct sgen_error *error);
json_t *iperf3_read_json(const struct iperf3_test *test, u32 limit, struct sgen_error *error);

/* auth.c; each does nothing unless the options ask for a login. */
/* Check the options' files, and get the password. */
int iperf3_auth_prepare(struct iperf3_options *options, struct sgen_error *error);
int iperf3_auth_add(const struct iperf3_test *test, json_t *request, struct sgen_error *error);
/* Add to the @error with which a server ended the request, if the login may be why. */
int iperf3_auth_explain(const struct iperf3_options *options, struct sgen_error *error);
/* A refusal is -EKEYREJECTED. */
int iperf3_auth_check(const struct iperf3_test *test, struct sgen_error *error);

/* file.c */
int iperf3_file_open(struct iperf3_test *test, struct sgen_error *error);
/* Fails if the file could not be read or written. */
int iperf3_file_check(const struct iperf3_test *test, struct sgen_error *error);
void iperf3_file_close(struct iperf3_file *file);

/* results.c */
/* @after less @before */
struct iperf3_counts iperf3_between(const struct iperf3_counts *before,
				    const struct iperf3_counts *after);
struct iperf3_counts iperf3_own_result(const struct iperf3_stream *stream);
struct cpu_time iperf3_cpu_percent(const struct iperf3_test *test);
struct human iperf3_congestion(const struct iperf3_test *test);
json_t *iperf3_results(const struct iperf3_test *test);
int iperf3_read_results(struct iperf3_test *test, struct sgen_error *error);

/* run.c */
int iperf3_start(struct iperf3_test *test, bool senders, struct sgen_error *error);
/*
 * Report intervals until the client should end the test (0), or the peer speaks (1).
 * A server gives its @listener, to turn others away; a client gives -1.
 */
int iperf3_run(struct iperf3_test *test, int listener, struct sgen_error *error);
/* Fails if @rate, in bit/s, is above --server-bitrate-limit. */
int iperf3_check_rate(const struct iperf3_test *test, double rate, struct sgen_error *error);
/* Bring the streams' `now` up to date, as of @at_ns or the present. */
void iperf3_collect(const struct iperf3_test *test, struct iperf3_flow *flow, u64 at_ns);
void iperf3_collect_all(struct iperf3_test *test);

/* finish.c */
/* Stop the senders, and take the figures of every flow. */
void iperf3_halt(struct iperf3_test *test);
/* Count what a halted TCP sender's peer has acknowledged since. */
void iperf3_count_late_acks(struct iperf3_test *test);
/* With the peer's results: count what it has sent and is still on its way, or lost. */
void iperf3_catch_up(struct iperf3_test *test);

/* client.c and server.c; each returns the exit status. */
int iperf3_call(const struct local_host *local, const struct iperf3_options *options);
int iperf3_serve(const struct local_host *local, const struct iperf3_options *options);
/* Accept a connection, and say that the server is busy. */
void iperf3_turn_away(int listener);

/* main.c */
/* Go into the background, and write the PID file, if the options say so. */
int iperf3_settle_in(const struct iperf3_options *options, struct sgen_error *error);
/* For a failure outside any test; returns the exit status. */
int iperf3_complain(const struct iperf3_options *options, const struct sgen_error *error);

#endif
