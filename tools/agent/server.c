// SPDX-License-Identifier: GPL-2.0
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "lib/os.h"
#include "server.h"

#define REAP_STEP_NS NSEC_PER_SEC
/* After running out of descriptors or processes */
#define BACK_OFF_NS (100 * NSEC_PER_MSEC)

int server_listen(struct server *server, struct sgen_settings *settings, struct sgen_error *error)
{
	struct sockets sockets;

	if (dial_listen(settings, &sockets, error))
		return error->code;
	server->listener = sockets_take(&sockets);
	server->datagrams = !sgen_protocol_of(settings)->connects;
	if (server->datagrams)
		expect_greetings(server->listener);
	/* Losing its log is no reason to stop. */
	signal(SIGPIPE, SIG_IGN);
	interrupt_fd();
	return 0;
}

int server_accept(const struct server *server, struct client *client)
{
	static u8 datagram[SZ_64K];
	int len;

	*client = (struct client){ .fd = -1, .datagram = datagram };
	if (server->datagrams) {
		len = receive_greeting(server->listener, datagram, sizeof(datagram),
				       &client->address, &client->local);
		client->len = clamp_t(int, len, 0, sizeof(datagram));
		return min(len, 0);
	}
	client->fd = accept4(server->listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
	if (client->fd < 0)
		return -errno;
	if (!socket_peer(client->fd, &client->address) && !socket_local(client->fd, &client->local))
		return 0;
	close(client->fd);
	return -EAGAIN;
}

static void be_child(struct server *server, struct client *client)
{
	int status;

	close(server->listener);
	prctl(PR_SET_PDEATHSIG, SIGTERM);
	status = getppid() == server->pid ? server->host(server, client) : EXIT_FAILED;
	fflush(stdout);
	_exit(status);
}

/* A server that was exec'd, or is init, has children that are not clients. */
static void reap(struct server *server)
{
	pid_t child;
	u64 i;

	while ((child = waitpid(-1, NULL, WNOHANG)) > 0)
		for (i = 0; i < server->clients; i++)
			if (server->children[i] == child)
				server->children[i] = server->children[--server->clients];
}

static int admit(struct server *server, struct client *client, struct sgen_error *refusal)
{
	pid_t child;

	if (guard_check_client(server->guard, &client->address, refusal))
		return refusal->code;
	if (server->clients >= server->guard->max_clients)
		return sgen_fail(refusal, -EBUSY,
				 "refused: this server is at its --max-clients of %llu",
				 server->clients);
	if (server->in_turn) {
		server->host(server, client);
		return 0;
	}
	fflush(stdout);
	child = fork();
	if (!child)
		be_child(server, client);
	if (child < 0)
		return sgen_fail_errno(refusal, -errno, "the server cannot start an agent");
	server->children[server->clients++] = child;
	return 0;
}

void server_run(struct server *server)
{
	struct pollfd fds[] = { { server->listener, POLLIN }, { interrupt_fd(), POLLIN } };
	u64 closes_ns = server->closes_ns ?: SGEN_NEVER;
	struct sgen_error refusal;
	struct client client;
	int err;

	signal(SIGCHLD, SIG_DFL);
	server->pid = getpid();
	server->children = allocate(server->guard->max_clients * sizeof(*server->children));
	while (!server->finished) {
		poll_until(fds, ARRAY_SIZE(fds),
			   server->clients ? now_ns() + REAP_STEP_NS : closes_ns);
		if (fds[1].revents || now_ns() >= closes_ns)
			break;
		reap(server);
		err = server_accept(server, &client);
		if (!err && admit(server, &client, &refusal))
			server->refuse(server, &client, &refusal);
		if (!err && client.fd >= 0)
			close(client.fd);
		if (err && err != -EAGAIN)
			poll_until(NULL, 0, now_ns() + BACK_OFF_NS);
	}
	free(server->children);
	close(server->listener);
}

void server_shut_down(const struct server *server)
{
	if (getppid() == server->pid)
		kill(server->pid, SIGTERM);
}
