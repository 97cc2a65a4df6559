// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <sched.h>
#include <sys/ioctl.h>

#include "keeper.h"
#include "link.h"
#include "loop.h"
#include "port.h"

#define OWN_NAMESPACE "/proc/thread-self/ns/net"
/* Of the ranges that are kept for benchmarks: 198.18.0.N/24 and 2001:2::N/64 */
#define IPV4_NETWORK 0xc6120000
#define IPV6_NETWORK 0x20010002
#define DISCARD_PORT 9

#define RESTORE_PATIENCE_NS (90ULL * NSEC_PER_SEC)
#define CABLE_PATIENCE_NS (5ULL * NSEC_PER_SEC)
#define PROBE_GAP_NS (50 * NSEC_PER_MSEC)

struct side {
	struct port port;
	int namespace;
	int socket; /* in there, to try the cable with */
	char peer[sizeof("netns:/proc/2147483647/fd/2147483647")];
};

struct loop {
	struct side sides[2];
	int home;
	struct keeper keeper;
};

/* The tool must never go on in another namespace than its own. */
static void enter(int namespace)
{
	if (!setns(namespace, CLONE_NEWNET))
		return;
	warn("loop: cannot change the network namespace: %s", strerror(errno));
	_exit(EXIT_FAILED);
}

static int make_namespace(const struct loop *loop, struct side *side, struct sgen_error *error)
{
	int err;

	if (unshare(CLONE_NEWNET))
		return sgen_fail(error, errno == EPERM ? -EOPNOTSUPP : -errno,
				 "loop: cannot make a network namespace, which takes root: %s",
				 strerror(errno));
	side->namespace = or_errno(open(OWN_NAMESPACE, O_RDONLY | O_CLOEXEC));
	side->socket = or_errno(socket(AF_INET, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
	enter(loop->home);
	scnprintf(side->peer, sizeof(side->peer), "netns:/proc/%d/fd/%d", getpid(),
		  side->namespace);
	err = min(side->namespace, side->socket);
	return err < 0 ? sgen_fail_errno(error, err, "loop: cannot keep a network namespace") : 0;
}

static void move_home(const struct loop *loop, struct side *side)
{
	bool moved;
	int err;

	enter(side->namespace);
	moved = if_nametoindex(side->port.name);
	err = moved ? port_move(&side->port, loop->home) : 0;
	enter(loop->home);
	if (moved && !err)
		err = port_restore(&side->port);
	if (err)
		warn("loop: cannot put %s back as it was: %s", side->port.name, strerror(-err));
}

static void move_both_home(void *context)
{
	struct loop *loop = context;
	int locks[ARRAY_SIZE(loop->sides)];
	unsigned int end;

	/* An agent may still be putting its port's settings back, and waiting for the link. */
	for (end = 0; end < ARRAY_SIZE(locks); end++) {
		enter(loop->sides[end].namespace);
		locks[end] = port_lock(loop->sides[end].port.name, RESTORE_PATIENCE_NS);
	}
	for (end = 0; end < ARRAY_SIZE(locks); end++) {
		move_home(loop, &loop->sides[end]);
		close(locks[end]);
	}
}

static struct sockaddr_in address_of(int end)
{
	return (struct sockaddr_in){ AF_INET,
				     htons(DISCARD_PORT),
				     { htonl(IPV4_NETWORK + 1 + end) } };
}

static int move_in(struct loop *loop, int end, struct sgen_error *error)
{
	const __be32 ipv6[] = { htonl(IPV6_NETWORK), 0, 0, htonl(1 + end) };
	struct sockaddr_in ipv4 = address_of(end);
	struct side *side = &loop->sides[end];
	int err = port_move(&side->port, side->namespace);

	if (err)
		return sgen_fail_errno(error, err, "loop: cannot move %s to another namespace",
				       side->port.name);
	enter(side->namespace);
	err = port_set_up(&side->port) ?:
					 port_add_address(&side->port, AF_INET, &ipv4.sin_addr, 24);
	/* IPv6 may be off, and only -6 minds. */
	port_add_address(&side->port, AF_INET6, ipv6, 64);
	enter(loop->home);
	err = err ?: or_errno(bind(side->socket, (void *)&ipv4, sizeof(ipv4)));
	return err ? sgen_fail_errno(error, err, "loop: cannot set %s up", side->port.name) : 0;
}

static const char *without_carrier(const struct loop *loop)
{
	struct ifreq request = {};
	const struct side *side;

	for (side = loop->sides; side < loop->sides + ARRAY_SIZE(loop->sides); side++) {
		strscpy(request.ifr_name, side->port.name, sizeof(request.ifr_name));
		if (ioctl(side->socket, SIOCGIFFLAGS, &request) ||
		    !(request.ifr_flags & IFF_RUNNING))
			return side->port.name;
	}
	return NULL;
}

/* A datagram arrives only after ARP has worked both ways. */
static int try_cable(const struct loop *loop, struct sgen_error *error)
{
	struct pollfd fds[] = { { loop->sides[1].socket, POLLIN }, { interrupt_fd(), POLLIN } };
	u64 began = now_ns(), down_ns = began;
	struct sockaddr_in remote = address_of(1);
	const char *down;

	while (!fds[0].revents) {
		down = without_carrier(loop);
		if (fds[1].revents)
			return sgen_fail(error, -EINTR, "interrupted");
		if (down && now_ns() > began + CARRIER_PATIENCE_NS)
			return sgen_fail(error, -ENOLINK, "loop: %s has no carrier; is it cabled?",
					 down);
		if (down)
			down_ns = now_ns();
		else if (now_ns() > down_ns + CABLE_PATIENCE_NS)
			return sgen_fail(error, -ENOLINK,
					 "loop: nothing from %s reaches %s; are they cabled to each other?",
					 loop->sides[0].port.name, loop->sides[1].port.name);
		else
			sendto(loop->sides[0].socket, "", 1, 0, (void *)&remote, sizeof(remote));
		poll_until(fds, ARRAY_SIZE(fds), now_ns() + PROBE_GAP_NS);
	}
	return 0;
}

int loop_parse(const char *text, struct loop_names *names, struct sgen_error *error)
{
	char rest;

	if (sscanf(text, " %127[^, ] , %127[^, ] %c", names->port[0], names->port[1], &rest) != 2)
		return sgen_fail(error, -EINVAL, "loop: name two ports, as in --loop eth0,eth1");
	if (!strcmp(names->port[0], names->port[1]))
		return sgen_fail(error, -EINVAL, "loop: name two ports, not %.40s twice",
				 names->port[0]);
	return 0;
}

static int record_port(struct port *port, const char *name, struct sgen_error *error)
{
	struct sgen_error cause;

	if (port_record(port, name, &cause))
		return sgen_fail(error, cause.code, "loop: %s", cause.text);
	if (port->use)
		return sgen_fail(error, -EBUSY, "loop: %s is in use: %s", port->name, port->use);
	return 0;
}

static int record_ports(struct loop *loop, const char *ports, struct sgen_error *error)
{
	struct port *first = &loop->sides[0].port, *second = &loop->sides[1].port;
	struct loop_names names;

	if (loop_parse(ports, &names, error) || record_port(first, names.port[0], error) ||
	    record_port(second, names.port[1], error))
		return error->code;
	if (first->index == second->index)
		return sgen_fail(error, -EINVAL, "loop: both names are %s's", first->name);
	return 0;
}

static int build(struct loop *loop, const char *ports, struct sgen_error *error)
{
	if (record_ports(loop, ports, error))
		return error->code;
	loop->home = open(OWN_NAMESPACE, O_RDONLY | O_CLOEXEC);
	if (loop->home < 0)
		return sgen_fail_errno(error, -errno, "loop: cannot open " OWN_NAMESPACE);
	if (make_namespace(loop, &loop->sides[0], error) ||
	    make_namespace(loop, &loop->sides[1], error) ||
	    keeper_start(&loop->keeper, move_both_home, loop, error) || move_in(loop, 0, error) ||
	    move_in(loop, 1, error))
		return error->code;
	return try_cable(loop, error);
}

struct loop *loop_open(const char *ports, struct sgen_error *error)
{
	const struct side unused = { .namespace = -1, .socket = -1 };
	struct loop *loop = allocate(sizeof(*loop));

	*loop = (struct loop){ { unused, unused }, .home = -1 };
	if (!build(loop, ports, error))
		return loop;
	loop_close(loop);
	return NULL;
}

const char *loop_peer(const struct loop *loop, int end)
{
	return loop->sides[end].peer;
}

const char *loop_port(const struct loop *loop, int end)
{
	return loop->sides[end].port.name;
}

void loop_visit(const struct loop *loop, bool there)
{
	enter(there ? loop->sides[0].namespace : loop->home);
}

void loop_close(struct loop *loop)
{
	struct side *side;

	if (!loop)
		return;
	if (loop->keeper.pid)
		move_both_home(loop);
	keeper_dismiss(&loop->keeper);
	for (side = loop->sides; side < loop->sides + ARRAY_SIZE(loop->sides); side++) {
		close(side->socket);
		close(side->namespace);
		port_forget(&side->port);
	}
	close(loop->home);
	free(loop);
}
