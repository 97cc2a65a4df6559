// SPDX-License-Identifier: GPL-2.0
/* nttcp's client and server */
#include "core/version.h"
#include "nttcp.h"

/* A row, of the widest fields that a request has room for */
#define ANSWER_ROOM (16 * NTTCP_LINE)
#define ANSWER_LINES_MAX 1000

struct nttcp_server {
	struct server server;
	const struct local_host *local;
};

static ssize_t write_control(void *end, const char *data, size_t len)
{
	struct sgen_error error;

	return wire_write(((struct nttcp_end *)end)->control, data, len, &error) ? 0 : len;
}

static int read_request(struct nttcp_end *end, char line[NTTCP_LINE], struct sgen_error *error)
{
	char *words[NTTCP_WORDS];
	int taken;

	if (wire_read_text(end->control, '\n', line, NTTCP_LINE, now_ns() + WIRE_GREETING_NS,
			   error))
		return error->code;
	nttcp_split(line, "@", words);
	if (!words[0])
		return sgen_fail(error, -EPROTO, "the request is empty");
	taken = nttcp_options_parse(&end->options, words + 1, error);
	if (taken < 0)
		return taken;
	if (!taken || words[1 + taken])
		return sgen_fail(error, -EPROTO, "that is not an nttcp request");
	if (end->options.port || end->options.serves || end->options.version)
		return sgen_fail(error, -EINVAL, "-p, -i and -V are not for the remote side");
	return nttcp_options_settle(&end->options, error);
}

/* All that the server has to say goes to its client, a @refusal too. */
static int answer(const struct local_host *local, int fd, const struct sgen_error *refusal)
{
	struct nttcp_end end = { .local = local, .control = fd, .is_server = true };
	struct sgen_error error = *refusal;
	char line[NTTCP_LINE];
	int err;

	end.out = fopencookie(&end, "w", (cookie_io_functions_t){ .write = write_control });
	if (!end.out)
		return EXIT_FAILED;
	nttcp_options_init(&end.options);
	err = error.code ?: read_request(&end, line, &error) ?: nttcp_transfer(&end, &error);
	if (err)
		nttcp_say(&end, "%s", error.text);
	else if (end.options.verbose)
		nttcp_say(&end, "exiting\n");
	fclose(end.out);
	/* Unread input would turn the close into a reset, which may overtake the answer. */
	recv(fd, NULL, SZ_64K, MSG_DONTWAIT | MSG_TRUNC);
	return err ? EXIT_FAILED : EXIT_MEASURED;
}

static int host(struct server *server, struct client *client)
{
	return answer(container_of(server, struct nttcp_server, server)->local, client->fd,
		      &(struct sgen_error){});
}

static void refuse(struct server *server, struct client *client, const struct sgen_error *why)
{
	answer(container_of(server, struct nttcp_server, server)->local, client->fd, why);
}

static int serve(const struct nttcp_end *end, struct sgen_error *error)
{
	struct nttcp_server nttcp = { { &end->local->guard, host, refuse }, end->local };
	struct sgen_settings control = end->local->settings;

	control.nodelay = 1;
	if (local_host_place(end->local, NTTCP_PORT, &control, error) ||
	    server_listen(&nttcp.server, &control, error))
		return error->code;
	if (end->options.verbose)
		nttcp_say(end, "running in inetd mode on port %u", control.listen.port);
	server_run(&nttcp.server);
	return 0;
}

static int serve_inetd(const struct local_host *local, const struct sgen_address *client)
{
	struct sgen_error refusal = {};

	guard_check_client(&local->guard, client, &refusal);
	return answer(local, STDIN_FILENO, &refusal);
}

/* Fails unless the server gave a row, and had no complaint. */
static int relay_answer(const struct nttcp_end *end, u64 patience_ns, struct sgen_error *error)
{
	u64 deadline = now_ns() + patience_ns;
	bool has_row = false, differs = false;
	char line[ANSWER_ROOM];
	int lines, err = 0;

	for (lines = 0; lines < ANSWER_LINES_MAX && !err; lines++) {
		err = wire_read_text(end->control, '\n', line, sizeof(line), deadline, error);
		if (!err || *line)
			wire_relay(line);
		if (strncmp(line, "nttcp-", strlen("nttcp-")))
			has_row |= *line;
		else
			differs |= strstr(line, "differ") || strstr(line, "failed compar");
	}
	if (differs)
		return sgen_fail(error, -EBADMSG, "the server received other bytes than were sent");
	if (has_row)
		return 0;
	return err && err != -ENODATA ? err :
					sgen_fail(error, -EPROTO, "the server gave no result");
}

/* The copy of the variable is kept for as long as the words are. */
static char **words_from(const char *variable, char copy[NTTCP_LINE], char *words[NTTCP_WORDS])
{
	strscpy(copy, getenv(variable) ?: "", NTTCP_LINE);
	nttcp_split(copy, " \t\n", words);
	return words;
}

static int call(struct nttcp_end *end, char **words, struct sgen_error *error)
{
	char line[NTTCP_LINE + 1], copy[NTTCP_LINE], *early[NTTCP_WORDS];
	struct sgen_settings control = end->local->settings;
	struct sockets sockets;
	struct sgen_error later;
	int err;

	if (words[1] && words[1][0] != '-')
		return sgen_fail(error, -EINVAL,
				 "several hosts mean multicast, which is not supported; see sockgen send");
	control.nodelay = 1;
	if (nttcp_request(&end->options, words_from("NTTCP_REM_OPT", copy, early), words + 1, line,
			  error) ||
	    local_host_connect(end->local, words[0], NTTCP_PORT, &control, &sockets, error))
		return error->code;
	end->control = sockets_take(&sockets);
	err = wire_write(end->control, line, strlen(line), error) ?: nttcp_transfer(end, error);
	/* After a failure the server may know why; or it may be waiting for us. */
	if (err && err != -EBADMSG)
		relay_answer(end, NSEC_PER_SEC / 4, &later);
	else
		err = relay_answer(end, 2 * WIRE_PATIENCE_NS, err ? &later : error) ?: err;
	close(end->control);
	return err;
}

static int run_nttcp(struct local_host *local, int argc, char **argv)
{
	struct nttcp_end end = { .local = local, .out = stdout };
	char copy[NTTCP_LINE], *words[NTTCP_WORDS];
	struct sgen_address client;
	struct sgen_error error;
	int taken, err;

	nttcp_options_init(&end.options);
	taken = nttcp_options_parse(&end.options, words_from("NTTCP_LOC_OPT", copy, words), &error);
	/* The variable is meant for the user's clients. */
	end.options.transfer_flag = '\0';
	if (taken >= 0)
		taken = nttcp_options_parse(&end.options, argv + 1, &error);
	if (taken < 0 || nttcp_options_settle(&end.options, &error))
		return local_host_complain(local, &error);
	if (end.options.version) {
		puts("nttcp version 1.47 (sockgen " SGEN_VERSION ")");
		return EXIT_MEASURED;
	}
	if (end.options.port)
		local->port = end.options.port;
	argv += 1 + taken;
	if (!*argv && !end.options.serves &&
	    socket_option(STDIN_FILENO, SOL_SOCKET, SO_PROTOCOL) == IPPROTO_TCP &&
	    !socket_peer(STDIN_FILENO, &client))
		return serve_inetd(local, &client);

	if (local_host_check(local, &error))
		err = error.code;
	else if (end.options.serves && *argv)
		err = sgen_fail(&error, -EINVAL, "-i takes no host");
	else if (end.options.serves && end.options.transfer_flag)
		err = sgen_fail(&error, -EINVAL,
				"-%c does not go with -i; each client brings its own",
				end.options.transfer_flag);
	else if (end.options.serves)
		err = serve(&end, &error);
	else if (*argv)
		err = local_host_check_unguarded(local, &error) ?: call(&end, argv, &error);
	else
		err = sgen_fail(&error, -EINVAL, "give a host, or -i to serve; see --help");
	if (!err)
		return EXIT_MEASURED;
	fflush(stdout);
	end.out = stderr;
	nttcp_say(&end, "%s", error.text);
	return EXIT_FAILED;
}

const struct dialect nttcp_dialect = {
	.name = "nttcp",
	.usage = "usage: nttcp [OPTION...] HOST [REMOTE-OPTION...]\n"
		 "       nttcp -i [-p PORT]\n"
		 "  -t, -r     the local host sends (the default), or receives\n"
		 "  -u         use UDP instead of TCP\n"
		 "  -l SIZE    bytes per buffer (4096)\n"
		 "  -n N       number of buffers (2048)\n"
		 "  -x SIZE    total bytes; with -n it gives -l, and otherwise -n\n"
		 "  -g US      microseconds from one write to the next\n"
		 "  -w KIB     local socket buffer size\n"
		 "  -D         disable Nagle's algorithm, TCP_NODELAY\n"
		 "  -c         compare what is received with what was sent\n"
		 "  -s, -S SEED  compare with one pattern over all datagrams, or with this seed\n"
		 "  -T         print a line of column titles\n"
		 "  -f FORMAT  print fields such as %9b or %8.2rt: l n b c rt ct rbr cbr rcr ccr\n"
		 "  -p PORT    the server's control port (5037)\n"
		 "  -i         be the server\n"
		 "  -v, -V     print more details, or the version\n",
	.cap = "--max-size=16M",
	.run = run_nttcp,
};
