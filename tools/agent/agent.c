// SPDX-License-Identifier: GPL-2.0
#include <sodium.h>

#include "core/version.h"
#include "engine/configfs.h"
#include "host/host.h"
#include "lib/human.h"
#include "model/json.h"
#include "session.h"

/* How long a stranger may take to say hello, and to ask for the next test */
#define HELLO_PATIENCE_NS (5ULL * NSEC_PER_SEC)
#define REQUEST_PATIENCE_NS (30ULL * NSEC_PER_SEC)
/* After this long on one step it is taken to be stuck, as in a driver, and falls silent. */
#define STEP_PATIENCE_NS (120ULL * NSEC_PER_SEC)

void agent_refuse(struct channel *channel, const struct sgen_error *error)
{
	struct sgen_error unheard;

	channel->silence_ns = min_t(u64, channel->silence_ns, NSEC_PER_SEC);
	channel_send(channel,
		     json_pack("{s:s, s:o, s:b}", "type", "error", "message",
			       text_to_json(error->text), "cannot_run",
			       status_of(error) == EXIT_CANNOT_RUN),
		     &unheard);
}

/* Where data can reach this end, for a runner that has no address of it */
static json_t *own_addresses(void)
{
	static const int families[] = { AF_INET, AF_INET6 };
	char text[SGEN_ADDRESS_TEXT], reached[SGEN_ADDRESS_TEXT];
	json_t *list = json_array();
	struct sgen_address address;
	unsigned int i;

	if (sscanf(getenv("SSH_CONNECTION") ?: "", "%*s %*s %64s", reached) == 1)
		json_array_append_new(list, text_to_json(reached));
	for (i = 0; i < ARRAY_SIZE(families); i++)
		if (probe_address(families[i], &address))
			json_array_append_new(list,
					      json_string(sgen_address_format(&address, text)));
	return list;
}

static int greet(struct session *session, struct sgen_error *error)
{
	const struct hosting *hosting = session->hosting;
	bool keyed = hosting && hosting->key->present;
	char nonce[2 * NONCE_SIZE + 1], boot_id[PROBE_BOOT_ID];
	u8 random[NONCE_SIZE];
	json_t *hello;
	int err;

	randombytes_buf(random, sizeof(random));
	sodium_bin2hex(nonce, sizeof(nonce), random, sizeof(random));
	hello = json_pack("{s:s, s:i, s:s, s:s*}", "type", "hello", "protocol", CONTROL_PROTOCOL,
			  "version", SGEN_VERSION, "nonce", keyed ? nonce : NULL);
	err = channel_send(session->channel, hello, error);
	if (!err)
		err = channel_wait(session->channel, -1,
				   hosting ? now_ns() + HELLO_PATIENCE_NS : SGEN_NEVER, error);
	if (err < 0)
		return err;

	hello = channel_take(session->channel);
	if (!is_message(hello, "hello") || exact(hello, "protocol") != CONTROL_PROTOCOL)
		err = sgen_fail(error, -EPROTO,
				"this sockgen speaks version %d of the control protocol",
				CONTROL_PROTOCOL);
	else if (keyed && !key_is_proved(hosting->key, nonce, word(hello, "proof")))
		err = sgen_fail(error, -EACCES, "refused: %s",
				has(hello, "proof") ? "the key is wrong" :
						      "this server wants a key; see --key-file");
	if (err >= 0 && exact(hello, "silence_ns") > 0)
		session->channel->silence_ns = max(session->channel->silence_ns,
						   min_t(u64, exact(hello, "silence_ns"),
							 SILENCE_ASKED_MAX_NS));
	json_decref(hello);
	if (err < 0)
		return err;
	probe_boot_id(boot_id);
	return channel_send(session->channel,
			    json_pack("{s:s, s:o, s:o, s:b, s:b, s:b}", "type", "welcome",
				      "machine", text_to_json(boot_id), "addresses",
				      hosting ? json_array() : own_addresses(), "began", true,
				      "sizes", true, "unique", !module_lacks("unique")),
			    error);
}

/* A warm-up is a run of its own on the same sockets, so the next starts from 0. */
static int start_flow(struct session *session, struct agent_flow *flow, u64 warm_up_ns,
		      struct sgen_error *error)
{
	struct sgen_settings settings = flow->settings;
	struct sockets shared;
	int err;

	if (flow->meter.engine || !flow->sockets.count)
		return sgen_fail(error, -EPROTO, "a flow was started that is not ready");
	flow->warming_up = warm_up_ns;
	if (!warm_up_ns)
		return meter_start_with_snapshot(&flow->meter, flow->engine, &settings,
						 &flow->sockets, session->interval_ns,
						 !session->hosting, session->tracing, error);

	settings.duration = sgen_initiates(&settings) ?
				    clamp_t(u64, warm_up_ns, NSEC_PER_USEC, SGEN_TIME_MAX) :
				    SGEN_AUTO;
	settings.bytes = SGEN_NEVER;
	settings.count = SGEN_NEVER;
	err = sockets_share(&flow->sockets, &shared);
	if (err)
		return sgen_fail_errno(error, err, "cannot warm up");
	return meter_start(&flow->meter, flow->engine, &settings, &shared, 0, error);
}

/* A run's first datagram goes at once, so short runs on end would beat the cap. */
static void book_rate(struct session *session, const struct agent_flow *flow)
{
	u64 rate = session->hosting ? session->hosting->guard->max_rate : 0;

	if (rate && sgen_initiates(&flow->settings))
		session->paid_ns += 8e9 * flow->meter.stats.value[SGEN_STAT_BYTES] / rate;
}

static void pay_for_rate(struct session *session)
{
	struct pollfd interrupt = { interrupt_fd(), POLLIN };
	struct sgen_error unheeded;

	if (now_ns() < session->paid_ns &&
	    channel_wait(session->channel, -1, session->paid_ns, &unheeded) != -ETIME)
		poll_until(&interrupt, 1, session->paid_ns);
	session->paid_ns = now_ns();
}

/* The flows whose bits are `held` wait for a later message, which has `resume`. */
static int start(struct session *session, json_t *message, struct sgen_error *error)
{
	bool initiators = json_is_true(json_object_get(message, "leaders"));
	bool with_began = json_is_true(json_object_get(message, "began"));
	bool resumes = json_is_true(json_object_get(message, "resume"));
	u64 held = exact(message, "held");
	struct agent_flow *flow;

	if (!resumes)
		session->start_heard_ns = initiators ? now_ns() : 0;
	if (initiators)
		pay_for_rate(session);
	for (flow = session->flows; flow < session->flows + session->flow_count; flow++) {
		if (sgen_initiates(&flow->settings) != initiators ||
		    (held & BIT(flow - session->flows)))
			continue;
		if (start_flow(session, flow, max(exact(message, "warm_up_ns"), 0), error))
			return error->code;
		flow->owes_began = with_began && initiators;
		if (with_began && !initiators)
			flow->meter.clock.source = TIME_OF_PEER;
	}
	return initiators ?
		       0 :
		       channel_send(session->channel, json_pack("{s:s}", "type", "ready"), error);
}

/* The ends share no clock, and this message may be held up; so it counts from `start`. */
static int hear_began(struct session *session, json_t *message)
{
	u64 index = exact(message, "flow"), lag_ns = exact(message, "lag_ns");

	if (index < session->flow_count)
		interval_clock_set_origin(&session->flows[index].meter.clock,
					  session->start_heard_ns + min(lag_ns, STEP_PATIENCE_NS));
	return 0;
}

static int tell_began(struct session *session, struct agent_flow *flow, struct sgen_error *error)
{
	u64 origin_ns = flow->meter.clock.origin_ns;

	if (!flow->owes_began || !origin_ns)
		return 0;
	flow->owes_began = false;
	return channel_send(session->channel,
			    json_pack("{s:s, s:i, s:I}", "type", "began", "flow",
				      (int)(flow - session->flows), "lag_ns",
				      (json_int_t)(origin_ns -
						   min(origin_ns, session->start_heard_ns))),
			    error);
}

static int obey(struct session *session, json_t *message, struct sgen_error *error)
{
	u64 index = exact(message, "flow");

	if (is_message(message, "listen"))
		return session_listen(session, message, error);
	if (is_message(message, "connect"))
		return session_connect(session, message, error);
	if (is_message(message, "start"))
		return start(session, message, error);
	if (is_message(message, "began"))
		return hear_began(session, message);
	if (is_message(message, "observe"))
		return session_observe(session, message, error);
	if (is_message(message, "tell"))
		return session_tell(session, message, error);
	if (is_message(message, "configure"))
		return session_configure(session, message, error);
	if (!is_message(message, "stop"))
		return sgen_fail(error, -EPROTO, "this sockgen does not know the request '%.40s'",
				 word(message, "type"));
	if (index < session->flow_count && session->flows[index].meter.engine)
		meter_stop(&session->flows[index].meter);
	return 0;
}

/* All of a byte stream's warm-up has been acknowledged, so what is left of it is in here. */
static void discard_leftovers(const struct agent_flow *flow)
{
	const struct sgen_protocol *protocol = sgen_protocol_of(&flow->settings);
	u8 waste[SZ_64K];
	u32 i, calls;

	for (i = 0; protocol->byte_stream && i < flow->sockets.count; i++) {
		int fd = flow->sockets.fds[i];

		if (protocol->truncates)
			recv(fd, NULL, SZ_512M, MSG_DONTWAIT | MSG_TRUNC);
		/* Each call takes one message, and a peer may still be sending. */
		for (calls = 0; !protocol->truncates && calls < SZ_1M; calls++)
			if (recv(fd, waste, sizeof(waste), MSG_DONTWAIT) <= 0)
				break;
	}
}

static json_t *result_message(struct meter *meter, int flow, const struct sgen_error *failure)
{
	struct flow_result result = meter_result(meter);
	struct stream_list streams = meter_streams(meter);
	struct histogram histogram = {};
	json_t *message;

	if (sgen_role_of(&meter->settings)->measures_latency)
		histogram = meter_histogram(meter);
	message = json_pack("{s:s, s:i, s:o, s:o, s:o, s:o*}", "type", "result", "flow", flow,
			    "error", text_to_json(failure->code ? failure->text : NULL), "figures",
			    flow_result_encode(&result), "streams", stream_list_encode(&streams),
			    "histogram", histogram.present ? histogram_encode(&histogram) : NULL);
	flow_result_free(&result);
	stream_list_free(&streams);
	histogram_free(&histogram);
	return message;
}

/* If the result cannot be sent, reading from the channel will tell why. */
static void report(struct session *session, struct agent_flow *flow)
{
	struct meter *meter = &flow->meter;
	struct sgen_error failure = {};
	json_t *result;

	/* Whether a stop was too early is for the runner to say. */
	if (meter_judge(meter, &failure) == -EINTR)
		failure.code = 0;
	result = result_message(meter, flow - session->flows, &failure);
	if (flow->warming_up)
		discard_leftovers(flow);
	book_rate(session, flow);
	channel_send(session->channel, result, &failure);
	meter_destroy(meter);
}

static int tend_flow(struct session *session, struct agent_flow *flow, struct sgen_error *error)
{
	struct meter *meter = &flow->meter;
	u64 before = meter->stats.value[SGEN_STAT_BYTES];
	struct end_interval interval;

	if (meter_sample(meter, error))
		return error->code;
	/* The runner may still be waiting for the other end, and would refuse an interval. */
	if (!session->start_heard_ns && !meter->stats.value[SGEN_STAT_BYTES] &&
	    !meter_is_over(meter))
		return 0;
	/* A flood can starve the control connection, but shows that the client lives. */
	if (flow->settings.role == SGEN_SINK && meter->stats.value[SGEN_STAT_BYTES] != before)
		session->channel->heard_ns = now_ns();
	while (meter_interval(meter, &interval))
		if (channel_send(session->channel,
				 json_pack("{s:s, s:i, s:o}", "type", "interval", "flow",
					   (int)(flow - session->flows), "figures",
					   end_interval_encode(&interval)),
				 error))
			return error->code;
	if (tell_began(session, flow, error))
		return error->code;
	if (meter_is_over(meter) && now_ns() >= meter->settled_ns) {
		channel_begin_pings(session->channel, now_ns() + STEP_PATIENCE_NS);
		report(session, flow);
		channel_end_pings(session->channel);
	}
	return 0;
}

static bool is_busy(const struct session *session)
{
	u32 i;

	for (i = 0; i < session->flow_count; i++)
		if (session->flows[i].meter.engine)
			return true;
	return session->observation;
}

static int check_time(const struct session *session, u64 idle_since, struct sgen_error *error)
{
	if (is_busy(session) && now_ns() >= session->test_deadline_ns)
		return guard_check_duration(session->hosting->guard, SGEN_NEVER, error);
	if (session->hosting && now_ns() >= idle_since + REQUEST_PATIENCE_NS)
		return sgen_fail(error, -ETIMEDOUT, "no test was asked for in time");
	return 0;
}

static int serve(struct session *session, struct sgen_error *error)
{
	struct pollfd fds[2 + FLOWS_MAX] = { { session->channel->in, POLLIN },
					     { interrupt_fd(), POLLIN } };
	u64 due, idle_since = now_ns();
	int err = 0;
	u32 i;

	while (!err) {
		/* One at a time, so that a flood of them escapes no deadline */
		err = channel_tend(session->channel, error);
		due = err ? 0 : channel_due(session->channel);
		if (err > 0) {
			json_t *message = channel_take(session->channel);

			channel_begin_pings(session->channel, now_ns() + STEP_PATIENCE_NS);
			err = obey(session, message, error);
			channel_end_pings(session->channel);
			json_decref(message);
		}
		if (is_busy(session))
			idle_since = now_ns();
		for (i = 0; i < FLOWS_MAX; i++) {
			struct meter *meter = &session->flows[i].meter;

			if (!err && meter->engine)
				err = tend_flow(session, &session->flows[i], error);
			fds[2 + i] = (struct pollfd){ -1, POLLIN };
			if (!meter->engine)
				continue;
			if (!meter_is_over(meter))
				fds[2 + i].fd = meter->engine->wake_fd;
			due = min(due, meter->settled_ns ?: meter_due(meter));
		}
		err = err ?: check_time(session, idle_since, error);
		if (!err && poll_until(fds, ARRAY_SIZE(fds), due) > 0 && fds[1].revents)
			err = sgen_fail(error, -EINTR, "it was told to exit");
	}
	return err;
}

int agent_serve(struct channel *channel, const struct hosting *hosting, struct sgen_error *error)
{
	struct session session = { .channel = channel, .hosting = hosting };
	int err = greet(&session, error) ?: serve(&session, error);
	struct sgen_error unrestored;
	u32 i;

	if (err)
		name_file_limit(error);
	/* Between tests, closing is how a runner says that it has finished. */
	if (err == -EPIPE && !is_busy(&session))
		err = 0;
	else
		agent_refuse(channel, error);
	for (i = 0; i < session.flow_count; i++)
		if (session.flows[i].meter.engine)
			book_rate(&session, &session.flows[i]);
	session_clear(&session);
	if (holds_release(&session.holds, &unrestored))
		warn("%s", human_name(unrestored.text).text);
	pay_for_rate(&session);
	return err ?: session.tests;
}
