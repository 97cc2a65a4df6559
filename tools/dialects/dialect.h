/* SPDX-License-Identifier: GPL-2.0 */
/* A dialect has another tool's flags, wire and output, around a flow like any other. */
#ifndef SGEN_DIALECTS_DIALECT_H
#define SGEN_DIALECTS_DIALECT_H

#include <sys/resource.h>

#include "agent/meter.h"
#include "agent/server.h"
#include "lib/human.h"
#include "lib/os.h"

/* What sockgen's own long options, which every dialect takes, say of this end */
struct local_host {
	const char *name; /* the dialect's */
	enum engine_choice engine;
	struct sgen_settings settings; /* the defaults, with cpus and device */
	struct guard guard;
	const char *guard_option; /* one of those that the user gave; or NULL */
	const char *bind; /* or NULL */
	int port; /* or -1 */
	int family;
};

struct dialect {
	const char *name;
	const char *usage;
	/* An own option that stands before the user's, where its clients need more; or NULL */
	const char *cap;
	/* Returns the exit status, which is 1 for any failure, as in the originals. */
	int (*run)(struct local_host *local, int argc, char **argv);
	void (*print_options)(void); /* where @usage leaves them out; or NULL */
};

extern const struct dialect ttcp_dialect, nttcp_dialect, iperf3_dialect;
extern const struct dialect lat_tcp_dialect, lat_udp_dialect, bw_tcp_dialect;

/* site.c */
int local_host_connect(const struct local_host *local, const char *host, u16 usual_port,
		       struct sgen_settings *settings, struct sockets *sockets,
		       struct sgen_error *error);
/* Set `listen`. */
int local_host_place(const struct local_host *local, u16 usual_port, struct sgen_settings *settings,
		     struct sgen_error *error);
/* Fail now, before any peer is involved, if the engine that was asked for is not there. */
int local_host_check(const struct local_host *local, struct sgen_error *error);
/* For all but a server: refuse --allow and the caps, which would guard nothing. */
int local_host_check_unguarded(const struct local_host *local, struct sgen_error *error);
/* The sockets become the engine's, even on failure. */
int local_host_start(const struct local_host *local, struct meter *meter,
		     const struct sgen_settings *settings, struct sockets *sockets,
		     struct sgen_error *error);
/* Likewise, but on duplicates, so that the sockets outlast the flow. */
int local_host_start_shared(const struct local_host *local, struct meter *meter,
			    const struct sgen_settings *settings, const struct sockets *sockets,
			    struct sgen_error *error);
/* site_start(), and then flow_follow() */
int local_host_run(const struct local_host *local, struct meter *meter,
		   const struct sgen_settings *settings, struct sockets *sockets,
		   struct sgen_error *error);
/* Say why on standard error, and return the exit status. */
int local_host_complain(const struct local_host *local, const struct sgen_error *error);

int flag_number(const char *flag, const char *text, enum sgen_unit unit, u64 least, u64 most,
		u64 *value, struct sgen_error *error);
int flag_port(struct local_host *local, const char *text, struct sgen_error *error);
/* getopt(), which can name a long option that it does not know */
int flag_next(int argc, char **argv, const char *letters);
/* For what getopt() returned, with a ':' leading its letters */
int flag_refuse(int key, char **argv, struct sgen_error *error);

/* flow.c */
enum flow_event {
	FLOW_OVER,
	FLOW_READABLE,
	FLOW_DEADLINE,
};

/* Wait for one of those, or fail, as on a signal; @fd may be -1.  The sample is then fresh. */
int flow_wait(struct meter *meter, int fd, u64 deadline_ns, struct sgen_error *error);
/* Stop the flow if it has not ended, and take its last sample. */
void flow_stop(struct meter *meter);
/* Fails unless the flow ends by itself, and well. */
int flow_follow(struct meter *meter, struct sgen_error *error);

static inline u64 flow_stat(const struct meter *meter, enum sgen_stat id)
{
	return meter->stats.value[id];
}

/* The originals make a call for each datagram, and scripts work the loss out from that. */
static inline u64 flow_calls(const struct meter *meter)
{
	bool byte_stream = sgen_protocol_of(&meter->settings)->byte_stream;

	return flow_stat(meter, byte_stream ? SGEN_STAT_CALLS : SGEN_STAT_DATAGRAMS);
}

static inline double to_seconds(u64 ns)
{
	return (double)ns / NSEC_PER_SEC;
}

struct cpu_time {
	double user;
	double system;
};

/* What this process has used since @before, in seconds */
struct cpu_time cpu_since(const struct rusage *before);
/* What the flow has used outside this process, which is system time */
double flow_kernel_seconds(const struct meter *meter);

/* wire.c: a control connection.  Each fails at the deadline, or on a signal. */
#define WIRE_PATIENCE_NS (15ULL * NSEC_PER_SEC)
/* For a new client's first words */
#define WIRE_GREETING_NS (5ULL * NSEC_PER_SEC)

int wire_write(int fd, const void *data, size_t len, struct sgen_error *error);
/* An end of file gives -ENODATA before the first byte, and -EPIPE after it. */
int wire_read(int fd, void *data, size_t len, u64 deadline_ns, struct sgen_error *error);
/* Up to @last, which is dropped.  @text is a string even after a failure. */
int wire_read_text(int fd, char last, char *text, size_t room, u64 deadline_ns,
		   struct sgen_error *error);
/* Returns the next connection, which must be from the host @from unless that is NULL. */
int wire_accept(int listener, const struct sgen_address *from, u64 deadline_ns,
		struct sgen_error *error);
/* Print the peer's text and a line ending, without anything that a terminal would obey. */
void wire_relay(const char *text);
/* An address without its port */
struct human host_text(const struct sgen_address *address);

#endif
