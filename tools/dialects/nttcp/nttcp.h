/* SPDX-License-Identifier: GPL-2.0 */
/* nttcp 1.47.  The client sends the server its options, and then both do the same. */
#ifndef SGEN_DIALECTS_NTTCP_H
#define SGEN_DIALECTS_NTTCP_H

#include "dialects/dialect.h"
#include "engine/payload_source.h"

#define NTTCP_PORT 5037
/* With its ending, the most that the original reads */
#define NTTCP_LINE 1023
#define NTTCP_WORDS (NTTCP_LINE / 2 + 2)

struct nttcp_options {
	bool transmits;
	bool udp;
	bool title;
	bool verbose;
	bool nodelay;
	bool compares;
	bool continuous; /* the pattern goes on from one datagram to the next */
	bool serves;
	bool version;
	char transfer_flag; /* one that was given and means nothing to -i; or 0 */
	u64 length;
	u64 count;
	u64 total; /* -x, or 0 */
	bool count_is_fixed; /* -n came after any -l, so -x gives the length */
	u64 gap_us;
	u64 window_kib;
	u64 port;
	u64 number; /* the server's, in its messages and its row */
	const char *format;
	const char *seed; /* or NULL */
};

/* options.c */
void nttcp_options_init(struct nttcp_options *options);
/* Takes the flags that @words begins with, and returns how many words that was. */
int nttcp_options_parse(struct nttcp_options *options, char **words, struct sgen_error *error);
/* Draw the conclusions, once all the flags are there. */
int nttcp_options_settle(struct nttcp_options *options, struct sgen_error *error);
/* Cut @text up in place.  @words ends with NULL. */
void nttcp_split(char *text, const char *separators, char *words[NTTCP_WORDS]);
/* The line for the server: @early words yield to @options, and those to @late words. */
int nttcp_request(const struct nttcp_options *options, char **early, char **late,
		  char line[NTTCP_LINE + 1], struct sgen_error *error);

/* row.c */
struct nttcp_figures {
	u64 bytes;
	u64 length;
	u64 buffers;
	u64 calls;
	double real_seconds;
	double cpu_seconds;
};

int nttcp_format_check(const char *format, struct sgen_error *error);
/* With NULL @figures, the titles */
void nttcp_print_row(FILE *out, char tag, const char *format, const struct nttcp_figures *figures);

/* pattern.c */
#define R250_SIZE 250

struct nttcp_pattern {
	struct payload_source payload_source;
	bool continuous;
	u8 first[R250_SIZE]; /* the table before any byte was drawn */
	u8 table[R250_SIZE];
	u32 place;
	u64 wrong_bytes;
};

void nttcp_pattern_init(struct nttcp_pattern *pattern, const struct nttcp_options *options);
void nttcp_pattern_free(struct nttcp_pattern *pattern);

/* transfer.c */
struct nttcp_end {
	const struct local_host *local;
	struct nttcp_options options;
	int control;
	bool is_server;
	FILE *out; /* for its messages and its row */
};

__printf(2, 3) void nttcp_say(const struct nttcp_end *end, const char *format, ...);
/* Find each other, move the data, and print this end's row. */
int nttcp_transfer(const struct nttcp_end *end, struct sgen_error *error);

#endif
