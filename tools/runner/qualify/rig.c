// SPDX-License-Identifier: GPL-2.0
/* Finds the device under test, and keeps the agents that test it and change it */
#include "host/devices.h"
#include "host/host.h"
#include "host/lifelines.h"
#include "host/loop.h"
#include "rig.h"

/* A server hangs up on a client that asks for nothing for 30 seconds. */
#define SERVER_IDLE_NS (15ULL * NSEC_PER_SEC)

void rig_visit(const struct rig *rig, bool there)
{
	if (rig->loop)
		loop_visit(rig->loop, there);
}

static int family_of(enum ip_version version)
{
	return version == IPV6 ? AF_INET6 : AF_INET;
}

static int open_runner(struct rig *rig, enum ip_version version, struct sgen_error *error)
{
	struct peer_options options = rig->peers;
	struct runner *runner = &rig->runner;
	enum end end;

	runner_close(runner);
	*runner = (struct runner){ .noted = { runner->noted[NEAR], runner->noted[FAR] } };
	/* Once the data's addresses are known, ssh may log in by either version. */
	options.family = peer_is_started(options.far) && options.takes_no_data ?
				 rig->plan->points->family :
				 family_of(version);
	rig->connected_by = version;
	rig->idle_since_ns = now_ns();
	if (runner_open(runner, &options, error)) {
		runner_close(runner);
		return error->code;
	}
	for (end = NEAR; rig->loop && end < ENDS; end++)
		runner->peers[end].name = loop_port(rig->loop, end);
	return 0;
}

/* A server takes data only where it was called, but an agent of our own at any address. */
int rig_connect(struct rig *rig, enum ip_version version, struct sgen_error *error)
{
	bool started = peer_is_started(rig->peers.far);
	bool suits = rig->connected_by == version && now_ns() < rig->idle_since_ns + SERVER_IDLE_NS;

	if ((!rig->runner.steps_begun || !(started || suits)) && open_runner(rig, version, error))
		return error->code;
	if (started)
		rig->runner.peers[FAR].address = rig->addresses[version];
	return 0;
}

/* --to has at most one address of each version, which only the resolver can tell apart. */
static int resolve_given(const struct rig *rig, enum ip_version version, struct addresses *found,
			 struct sgen_error *error)
{
	const char *const *to = rig->plan->qualify.to;
	struct sgen_error unsuited;

	if (to[1] && !resolve(to[1], family_of(version), -1, 0, found, &unsuited))
		return 0;
	return resolve(to[0], family_of(version), -1, 0, found, error);
}

static int reach(struct rig *rig, enum ip_version version, struct sgen_error *error)
{
	struct addresses found;

	if (!rig->plan->qualify.to[0])
		return open_runner(rig, version, error);
	if (resolve_given(rig, version, &found, error) || rig_connect(rig, version, error))
		return error->code;
	rig->runner.peers[FAR].address = found.list[0];
	return 0;
}

/* The first version that reaches the peer decides the device, and the other must use it too. */
static int try_version(struct rig *rig, enum ip_version version, struct sgen_error *error)
{
	const struct test *test = &rig->plan->points->test;
	char device[IFNAMSIZ];

	if (reach(rig, version, error) ||
	    runner_find_device(&rig->runner, test, NEAR, device, error))
		return error->code;
	if (*rig->devices[NEAR] && strcmp(device, rig->devices[NEAR]))
		return sgen_fail(error, -ENETUNREACH, "it goes through %s", device);
	if (!*rig->devices[FAR] && (rig->owns_peer || *test->device_settings[FAR]) &&
	    runner_find_device(&rig->runner, test, FAR, rig->devices[FAR], error))
		return error->code;
	strscpy(rig->devices[NEAR], device, IFNAMSIZ);
	rig->addresses[version] = rig->runner.peers[FAR].address;
	return 0;
}

static int find_device(struct rig *rig, struct sgen_error *error)
{
	int family = rig->plan->points->family;
	struct sgen_error causes[IP_VERSIONS] = {};
	enum ip_version version;

	for (version = IPV4; version < IP_VERSIONS; version++) {
		if (family && family != family_of(version))
			continue;
		if (try_version(rig, version, &causes[version]) == -EINTR)
			return sgen_fail(error, -EINTR, "interrupted");
	}
	if (!*rig->devices[NEAR]) {
		/* An IPv6 address is no IPv4 address, which says nothing about the peer. */
		version = !causes[IPV4].code || strchr(rig->plan->qualify.to[0] ?: "", ':') ||
			  *rig->peers.far == '[';
		*error = causes[version].code ? causes[version] : causes[!version];
		return error->code;
	}
	for (version = IPV4; version < IP_VERSIONS; version++)
		if (!rig->addresses[version].family)
			add_note(rig,
				 human_format("IPv%d was not tested%s%.200s", number_of(version),
					      causes[version].code ? ": " : "",
					      causes[version].text)
					 .text);
	/* From here on, the addresses are known. */
	rig->peers.takes_no_data = true;
	return 0;
}

static int check_safety(struct rig *rig, struct sgen_error *error)
{
	const char *device = rig->devices[NEAR], *lifeline;

	if (!strcmp(device, "lo"))
		return sgen_fail(error, -EOPNOTSUPP,
				 "the traffic would go over loopback, so there is no NIC to qualify; for two local ports, see --loop");
	/* --loop has refused a port that is in use. */
	lifeline = rig->loop || rig->plan->qualify.force ? NULL : find_lifeline(device);
	if (lifeline)
		return sgen_fail(error, -EOPNOTSUPP,
				 "%s carries %s, which qualify would interrupt; test another device, or add --force",
				 device, lifeline);
	return 0;
}

static u32 read_mtu(const struct rig *rig)
{
	struct device_list devices = read_devices();
	const struct device *device = device_named(&devices, rig->devices[NEAR]);
	u32 mtu = device ? device->mtu.value : 0;

	device_list_free(&devices);
	return mtu;
}

int rig_open(struct rig *rig, struct sgen_error *error)
{
	struct qualification *qualification = rig->qualification;
	struct peer_options *peers = &rig->peers;

	*peers = rig->plan->peers;
	peers->settings = &rig->plan->points->test.flows->settings;
	peers->interrupts_link = true;
	peers->takes_no_data = rig->plan->qualify.to[0];
	if (peers->loop) {
		rig->loop = loop_open(peers->loop, error);
		if (!rig->loop)
			return error->code;
		peers->near = loop_peer(rig->loop, NEAR);
		peers->far = loop_peer(rig->loop, FAR);
		peers->loop = NULL;
	}
	rig->owns_peer = !strncmp(peers->far, "netns:", strlen("netns:"));
	if (find_device(rig, error) || check_safety(rig, error))
		return error->code;

	qualification->device = text_mended(rig->devices[NEAR]);
	qualification->peer = text_mended(rig->loop ? rig->devices[FAR] : peers->far);
	qualification->kernel = probe_kernel();
	rig_visit(rig, true);
	qualification->driver = probe_driver(rig->devices[NEAR]);
	rig_visit(rig, false);
	return 0;
}

static void close_changer(struct rig *rig, enum end end)
{
	peer_close(&rig->changers[end]);
	rig->changers[end] = (struct peer){};
}

/* Closing a changer puts its device back, which the loop's ports need before they go home. */
void rig_close(struct rig *rig)
{
	close_changer(rig, NEAR);
	runner_close(&rig->runner);
	close_changer(rig, FAR);
	loop_close(rig->loop);
	run_free(&rig->run);
}

static int changer_failed(struct rig *rig, enum end end, const struct sgen_error *error)
{
	close_changer(rig, end);
	return case_error(rig, "the driver answers, and takes back its earlier settings", error);
}

int rig_ask(struct rig *rig, enum end end, const char *name, const char *value,
	    struct setting_answer *answer)
{
	struct peer *changer = &rig->changers[end];
	struct sgen_error error = {};

	*answer = (struct setting_answer){};
	if (!changer->child &&
	    peer_open(changer, end == NEAR ? rig->peers.near : rig->peers.far, &rig->peers, &error))
		return changer_failed(rig, end, &error);
	if (rig->loop)
		changer->name = NULL;
	rig->changed |= !!value;
	if (peer_set(changer, rig->devices[end], name, value, answer, &error))
		return changer_failed(rig, end, &error);
	return 0;
}

int rig_await_link(struct rig *rig)
{
	struct sgen_error error = {};
	enum end end;
	int up;

	for (end = NEAR; end < ENDS; end++) {
		if (!rig->changers[end].child)
			continue;
		up = peer_await_link(&rig->changers[end], rig->devices[end], &error);
		if (up < 0)
			return changer_failed(rig, end, &error);
		if (!up)
			return case_fail(rig, "the link comes back within 20 s", "%s has no link",
					 rig->devices[end]);
	}
	return 0;
}

static int hold(struct rig *rig, enum end end, const char *text)
{
	struct assignment assignment;
	struct setting_answer answer;
	struct sgen_error unheeded;
	int ended;

	assignment_parse(text, &assignment, &unheeded);
	ended = rig_ask(rig, end, assignment.name, assignment.value, &answer);
	if (!ended && answer.outcome.value < OUTCOME_ROUNDED)
		ended = case_skip(rig, "%s", text_of(answer.message));
	setting_answer_free(&answer);
	return ended;
}

int rig_reset(struct rig *rig)
{
	struct sgen_error error = {};
	const char *const *text;
	enum end end;

	for (end = NEAR; end < ENDS; end++)
		if (rig->changed && rig->changers[end].child &&
		    peer_restore(&rig->changers[end], &error))
			return changer_failed(rig, end, &error);
	for (end = NEAR; end < ENDS; end++)
		for (text = rig->plan->points->test.device_settings[end]; *text; text++)
			if (hold(rig, end, *text))
				return 1;
	if (rig->changed && rig_await_link(rig))
		return 1;
	rig->changed = false;
	rig_visit(rig, true);
	rig->first_mtu = read_mtu(rig);
	rig_visit(rig, false);
	rig->mtu = rig->first_mtu;
	return 0;
}
