// SPDX-License-Identifier: GPL-2.0
/* From a runner's request to a test's sockets.  Nothing in the request is trusted. */
#include <sodium.h>

#include "core/plan.h"
#include "host/host.h"
#include "host/snapshot.h"
#include "model/json.h"
#include "session.h"

#define INSIST_FIRST_NS (5 * NSEC_PER_MSEC)
#define INSIST_LATER_NS (100 * NSEC_PER_MSEC)
/* DCCP's congestion control learns from every token, so it gets few. */
#define INSIST_DCCP_NS (500 * NSEC_PER_MSEC)
#define START_PATIENCE_NS (60ULL * NSEC_PER_SEC)
/* On top of --max-duration, to drain and to report */
#define TEST_SLACK_NS (5ULL * NSEC_PER_SEC)

static int malformed(const char *what, struct sgen_error *error)
{
	return sgen_fail(error, -EPROTO, "a control message has no valid '%s'", what);
}

int read_settings(json_t *object, bool stranger, struct sgen_settings *settings,
		  struct sgen_error *error)
{
	const char *name;
	unsigned int id;
	json_t *value;

	if (!json_is_object(object))
		return malformed("flows", error);
	sgen_settings_init(settings);
	json_object_foreach(object, name, value) {
		for (id = 0; id < SGEN_SETTINGS && strcmp(name, sgen_setting_table[id].name); id++)
			;
		if (id == SGEN_SETTINGS)
			return sgen_fail(error, -EOPNOTSUPP,
					 "this sockgen has no setting '%.40s'; it may be too old",
					 name);
		if (stranger && sgen_setting_table[id].local)
			return sgen_fail(error, -EACCES,
					 "refused: a client cannot set %s on a server", name);
		if (sgen_setting_parse(settings, id, json_string_value(value) ?: "?", error))
			return error->code;
	}
	if (!sgen_protocol_of(settings)->connects)
		settings->hello = 0;
	return 0;
}

static int host_flow(const struct session *session, struct sgen_settings *settings, double *rate,
		     struct sgen_error *error)
{
	const struct hosting *hosting = session->hosting;

	/* A further subflow may come to any address that the host announces. */
	settings->listen = sgen_protocol_of(settings)->multipath ? hosting->listen : hosting->local;
	strscpy(settings->cpus, hosting->cpus, sizeof(settings->cpus));
	strscpy(settings->device, hosting->device, sizeof(settings->device));
	return guard_check(hosting->guard, settings, session->flow_count, rate, error);
}

void session_clear(struct session *session)
{
	u32 i;

	snapshot_free(session->observation);
	session->observation = NULL;
	drop_trace_free(session->observed_drops);
	session->observed_drops = NULL;
	while (session->flow_count) {
		struct agent_flow *flow = &session->flows[--session->flow_count];

		meter_destroy(&flow->meter);
		/* What a warm-up left queued must not outlive the test. */
		for (i = 0; i < flow->sockets.count; i++)
			socket_set_abort(flow->sockets.fds[i], true);
		sockets_close(&flow->sockets);
		sockets_close(&flow->listener);
	}
}

/* Running out half way would show at the other end as a refused connection. */
static int check_files(const struct session *session, struct sgen_error *error)
{
	const struct agent_flow *flow;
	u64 streams = 0, least = 0, limit;

	for (flow = session->flows; flow < session->flows + session->flow_count; flow++) {
		streams += flow->settings.streams;
		least += flow->settings.streams * (flow->engine == &kernel_engine ? 1 : 2);
		if (flow->engine != &kernel_engine && flow->settings.reconnect)
			least += flow->settings.streams;
	}
	limit = allow_files(FILES_FOR_A_STREAM * streams);
	if (least < limit)
		return 0;
	return sgen_fail(error, -EMFILE,
			 "%llu streams need more than %llu open files; the limit is %llu (ulimit -Hn)",
			 streams, least, limit);
}

/* An older runner would not show the result. */
static int read_tracing(struct session *session, json_t *message, struct sgen_error *error)
{
	return drop_tracing_parse(has(message, "drop_reasons") ? word(message, "drop_reasons") :
								 "off",
				  &session->tracing, error);
}

/* Read what both requests have, and put any note on the engine into @answer. */
static int read_request(struct session *session, json_t *message, json_t *answer,
			struct sgen_error *error)
{
	const struct hosting *hosting = session->hosting;
	json_t *flows = json_object_get(message, "flows");
	bool listens = is_message(message, "listen");
	enum engine_choice choice;
	struct sgen_error note;
	double rate = 0;
	u32 i;

	session_clear(session);
	if (!json_array_size(flows) || json_array_size(flows) > FLOWS_MAX)
		return malformed("flows", error);
	if (engine_parse(word(message, "engine"), &choice, error) ||
	    read_tracing(session, message, error))
		return error->code;
	if (hosting && hosting->engine && choice && choice != hosting->engine)
		return sgen_fail(error, -EOPNOTSUPP, "refused: this server runs only the %s engine",
				 engine_name(hosting->engine));
	if (hosting && hosting->engine)
		choice = hosting->engine;
	session->flow_count = json_array_size(flows);
	session->interval_ns = exact(message, "interval_ns") > 0 ?
				       max(exact(message, "interval_ns"), SHORTEST_INTERVAL_NS) :
				       0;

	for (i = 0; i < session->flow_count; i++) {
		struct agent_flow *flow = &session->flows[i];

		if (read_settings(json_array_get(flows, i), hosting, &flow->settings, error))
			return error->code;
		if (listens)
			flow->settings.listen.family = SGEN_FAMILY_ANY;
		if ((hosting && host_flow(session, &flow->settings, &rate, error)) ||
		    sgen_settings_check(&flow->settings, false, error))
			return error->code;
		flow->engine = engine_choose(choice, &flow->settings, &note, error);
		if (!flow->engine)
			return error->code = error->code == -ENXIO ? -ENXIO : -EOPNOTSUPP;
		if (note.code)
			json_object_set_new(answer, "note", text_to_json(note.text));
	}
	return check_files(session, error);
}

static int choose_ports(const struct session *session, json_t *message, struct port_range *ports,
			struct sgen_error *error)
{
	struct port_range own = session->hosting ? session->hosting->ports : DEFAULT_DATA_PORTS;
	json_int_t first = own.first, last = own.last;

	if (has(message, "ports") && (json_unpack(message, "{s:[II!]}", "ports", &first, &last) ||
				      first < 1 || last < first || last > U16_MAX))
		return malformed("ports", error);
	if (session->hosting && (first < own.first || last > own.last))
		return sgen_fail(error, -EACCES, "refused: this server's data ports are %u to %u",
				 own.first, own.last);
	*ports = (struct port_range){ first, last };
	return 0;
}

/* The runner knows how long the test is, even where this end only responds. */
static int check_duration(struct session *session, json_t *message, struct sgen_error *error)
{
	const struct guard *guard = session->hosting ? session->hosting->guard : NULL;

	session->test_deadline_ns = SGEN_NEVER;
	if (!guard)
		return 0;
	session->test_deadline_ns = sgen_time_after(now_ns() + TEST_SLACK_NS,
						    guard->max_duration_ns);
	session->channel->cutoff_ns = session->test_deadline_ns;
	return guard_check_duration(guard, figure(message, "expected_ns"), error);
}

static int gather(struct session *session, struct agent_flow *flow, const u8 *cookie,
		  struct sgen_error *error)
{
	const struct sgen_address *client = session->hosting ? &session->hosting->client : NULL;

	if (flow->settings.reconnect)
		return rendezvous_admit(&flow->settings, cookie, client, &flow->listener,
					&flow->sockets, session->channel, error);
	return rendezvous_gather(&flow->settings, cookie, client, &flow->listener, &flow->sockets,
				 session->channel, error);
}

int session_listen(struct session *session, json_t *message, struct sgen_error *error)
{
	json_t *answer = json_pack("{s:s, s:[]}", "type", "listening", "ports");
	char text[2 * COOKIE_SIZE + 1];
	struct port_range ports = {};
	struct agent_flow *flow;
	u8 cookie[COOKIE_SIZE];
	int err;

	err = read_request(session, message, answer, error);
	if (!err)
		err = choose_ports(session, message, &ports, error);
	if (!err)
		err = check_duration(session, message, error);
	for (flow = session->flows; !err && flow < session->flows + session->flow_count; flow++) {
		err = rendezvous_listen(&flow->settings, ports, &flow->listener, error);
		json_array_append_new(json_object_get(answer, "ports"),
				      json_integer(flow->settings.listen.port));
	}
	if (err) {
		json_decref(answer);
		return err;
	}
	randombytes_buf(cookie, sizeof(cookie));
	sodium_bin2hex(text, sizeof(text), cookie, sizeof(cookie));
	json_object_set_new(answer, "cookie", json_string(text));
	err = channel_send(session->channel, answer, error);

	for (flow = session->flows; !err && flow < session->flows + session->flow_count; flow++)
		err = gather(session, flow, cookie, error);
	session->tests++;
	return err ?: channel_send(session->channel, json_pack("{s:s}", "type", "ready"), error);
}

/* Go on greeting until the runner, which hears from the remote host, speaks again. */
static int insist(struct session *session, const u8 *cookie, struct sgen_error *error)
{
	bool dccp = session->flows[0].settings.protocol == SGEN_DCCP;
	u64 deadline = now_ns() + START_PATIENCE_NS +
		       rendezvous_allowance_ns(&session->flows[0].settings);
	u64 gap = dccp ? INSIST_DCCP_NS : INSIST_FIRST_NS;
	bool(*answered)[SGEN_STREAMS_MAX] = allocate(FLOWS_MAX * sizeof(*answered));
	struct agent_flow *flows = session->flows;
	int err = 0;
	u32 i;

	while (!err &&
	       (err = channel_wait(session->channel, -1, now_ns() + gap, error)) == -ETIME &&
	       now_ns() < deadline) {
		gap = dccp ? gap : min_t(u64, 2 * gap, INSIST_LATER_NS);
		for (err = 0, i = 0; !err && i < session->flow_count; i++)
			err = rendezvous_insist(&flows[i].settings, cookie, &flows[i].sockets,
						answered[i], error);
	}
	free(answered);
	return min(err, 0);
}

int session_connect(struct session *session, json_t *message, struct sgen_error *error)
{
	json_t *answer = json_pack("{s:s}", "type", "ready");
	const char *text = word(message, "cookie");
	u8 cookie[COOKIE_SIZE] = {};
	struct agent_flow *flow;
	int err;

	if (session->hosting)
		err = sgen_fail(error, -EACCES, "refused: a server connects to nobody");
	else if (sodium_hex2bin(cookie, sizeof(cookie), text, strlen(text), NULL, NULL, NULL))
		err = malformed("cookie", error);
	else
		err = read_request(session, message, answer, error);
	for (flow = session->flows; !err && flow < session->flows + session->flow_count; flow++)
		err = rendezvous_connect(&flow->settings, cookie, &flow->sockets, error);
	if (err) {
		json_decref(answer);
		return err;
	}
	session->test_deadline_ns = SGEN_NEVER;
	return channel_send(session->channel, answer, error) ?: insist(session, cookie, error);
}

static int trace_observed_drops(struct session *session, json_t *message, struct sgen_error *error)
{
	json_t *ports = json_object_get(message, "ports"), *port;
	char device[IFNAMSIZ] = "";
	struct sgen_settings unbound;
	struct sgen_address address = {};
	struct traced_traffic traffic = { exact(message, "ip_protocol"), .far_address = &address,
					  .device = device };
	size_t i;

	if (read_tracing(session, message, error))
		return error->code;
	if (session->tracing != TRACE_OFF &&
	    (sgen_address_parse(word(message, "address"), &address, error) ||
	     address.family <= SGEN_FAMILY_ANY))
		return malformed("address", error);
	json_array_foreach(ports, i, port)
		port_set_add(&traffic.far, json_integer_value(port));
	sgen_settings_init(&unbound);
	probe_route(&unbound, &address, device);
	session->observed_drops = drop_trace_start(session->tracing, &traffic);
	return 0;
}

/* It shows the traffic of others, on any device, so not to just anyone. */
int session_observe(struct session *session, json_t *message, struct sgen_error *error)
{
	const struct hosting *hosting = session->hosting;

	if (hosting && !hosting->key->present && !hosting->guard->allowed_count)
		return sgen_fail(error, -EACCES,
				 "refused: a server observes only if it was given --allow or --key-file");
	session_clear(session);
	if (check_duration(session, NULL, error) || trace_observed_drops(session, message, error))
		return error->code;
	session->observation = snapshot_begin("");
	return channel_send(session->channel, json_pack("{s:s}", "type", "observing"), error);
}

int session_tell(struct session *session, json_t *message, struct sgen_error *error)
{
	struct host_snapshot host;
	json_t *answer;

	if (!session->observation)
		return sgen_fail(error, -EPROTO, "nothing was being observed");
	snapshot_stop(session->observation, 0, SGEN_NEVER);
	host = snapshot_of_path(session->observation, figure(message, "bytes"));
	drop_trace_finish(session->observed_drops, &host);
	answer = json_pack("{s:s, s:o}", "type", "observed", "facts", host_snapshot_encode(&host));
	host_snapshot_free(&host);
	session_clear(session);
	session->tests++;
	return channel_send(session->channel, answer, error);
}
