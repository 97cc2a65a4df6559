// SPDX-License-Identifier: GPL-2.0
#include "configure.h"
#include "host/link.h"
#include "model/json.h"

/* The agent gives up first, and says why. */
#define CONFIGURE_PATIENCE_NS (150ULL * NSEC_PER_SEC)

/* Quotes that a file or a script has left in are dropped with the spaces. */
static char *unquoted(char *text)
{
	char *end;

	text += strspn(text, " \t\"'");
	for (end = strchr(text, '\0'); end > text && strchr(" \t\r\n\"'", end[-1]); end--)
		end[-1] = '\0';
	return text;
}

int assignment_parse(const char *text, struct assignment *assignment, struct sgen_error *error)
{
	struct human copy = human_format("%s", text);
	char *value = copy.text, *name = strsep(&value, "=");
	const char *device = strchr(name, '/') ? unquoted(strsep(&name, "/")) : "";
	struct sgen_error cause;
	u64 number;

	name = unquoted(name);
	if (!value || !*name || strlen(name) >= SETTING_NAME || strlen(device) >= IFNAMSIZ)
		return sgen_fail(error, -EINVAL,
				 "set: '%.60s' is not NAME=VALUE, such as tso=off or eth0/ring-tx=256",
				 text);
	value = unquoted(value);
	if (setting_parse_value(normalise_setting_name(name), value, &number, &cause))
		return sgen_fail(error, -EINVAL, "set: %s: %.150s", name, cause.text);
	strscpy(assignment->device, device, sizeof(assignment->device));
	strscpy(assignment->name, name, sizeof(assignment->name));
	if (!strcmp(name, "qdisc"))
		strscpy(assignment->value, root_qdisc_name(number), sizeof(assignment->value));
	else if (isalpha(*value))
		strscpy(assignment->value, normalise_setting_name(value),
			sizeof(assignment->value));
	else
		scnprintf(assignment->value, sizeof(assignment->value), "%llu", number);
	return 0;
}

/* @message is used up.  Returns the reply, or NULL. */
static json_t *ask(struct peer *peer, const char *action, json_t *message, struct sgen_error *error)
{
	struct sgen_error unheeded;

	json_object_set_new(message, "type", json_string("configure"));
	json_object_set_new(message, "action", json_string(action));
	/* If this fails, what the peer said last explains it better. */
	channel_send(&peer->channel, message, &unheeded);
	return peer_expect(peer, "configured", CONFIGURE_PATIENCE_NS, error);
}

static json_t *ask_route(struct runner *runner, const struct test *test, enum end end,
			 const char *address, struct sgen_error *error)
{
	json_t *flow = request_flow(test, test->flows, end);

	json_object_set_new(flow, "connect", text_to_json(address));
	return ask(&runner->peers[end], "find", json_pack("{s:o}", "flow", flow), error);
}

int runner_find_device(struct runner *runner, const struct test *test, enum end end,
		       char device[IFNAMSIZ], struct sgen_error *error)
{
	struct sgen_address far = runner->peers[FAR].address;
	char address[SGEN_ADDRESS_TEXT];
	json_t *near, *reply;

	/* Any port will do. */
	far.port = CONTROL_PORT;
	far.has_port = true;
	near = ask_route(runner, test, NEAR, sgen_address_format(&far, address), error);
	reply = near && end == FAR ? ask_route(runner, test, FAR, word(near, "source"), error) :
				     json_incref(near);
	strscpy(device, word(reply, "device"), IFNAMSIZ);
	json_decref(near);
	json_decref(reply);
	return reply ? 0 : error->code;
}

int peer_set(struct peer *peer, const char *device, const char *name, const char *value,
	     struct setting_answer *answer, struct sgen_error *error)
{
	json_t *reply;
	int err;

	*answer = (struct setting_answer){};
	peer->changes_devices |= !!value;
	reply = ask(peer, "set",
		    json_pack("{s:o, s:o, s:o}", "device", text_to_json(device), "name",
			      text_to_json(name), "value", text_to_json(value)),
		    error);
	err = reply ? setting_answer_decode(answer, reply, error) : error->code;
	json_decref(reply);
	return err;
}

int peer_await_link(struct peer *peer, const char *device, struct sgen_error *error)
{
	json_t *reply = ask(peer, "await", json_pack("{s:o}", "device", text_to_json(device)),
			    error);
	int up = reply ? json_is_true(json_object_get(reply, "up")) : error->code;

	json_decref(reply);
	return up;
}

int peer_restore(struct peer *peer, struct sgen_error *error)
{
	json_t *reply = ask(peer, "restore", json_object(), error);
	int err = reply ? 0 : error->code;

	json_decref(reply);
	return err;
}

/* A refusal does not cost the peer, which still has the device to put back. */
static int judge(struct runner *runner, const struct peer *peer,
		 const struct setting_answer *answer, struct sgen_error *error)
{
	bool named = peer->name && !runner->loop;
	struct human message = human_format("%.64s%s%s", named ? peer->name : "", named ? ": " : "",
					    text_of(answer->message));
	size_t told = runner->told_of_settings.count;

	if (answer->outcome.value < OUTCOME_ROUNDED)
		return sgen_fail(error,
				 answer->outcome.value == OUTCOME_UNSUPPORTED ? -EOPNOTSUPP :
										-EINVAL,
				 "%s", message.text);
	if (answer->message.chars && index_add(&runner->told_of_settings, message.text) == told)
		warn("%s", human_name(message.text).text);
	return 0;
}

/* One of a test's device settings, while it is being made */
struct task {
	struct peer *peer;
	struct assignment set;
	const char *routed; /* the device that the traffic leaves by */
	struct integer value; /* that the driver took */
};

static int try(struct runner *runner, struct task *task, struct sgen_error *error)
{
	struct setting_answer answer;
	int err;

	err = peer_set(task->peer, task->set.device, task->set.name, task->set.value, &answer,
		       error);
	setting_answer_free(&answer);
	return err;
}

static int set(struct runner *runner, struct task *task, struct sgen_error *error)
{
	struct setting_answer answer;
	int err;

	err = peer_set(task->peer, task->set.device, task->set.name, task->set.value, &answer,
		       error);
	if (!err)
		err = judge(runner, task->peer, &answer, error);
	task->value = answer.value;
	setting_answer_free(&answer);
	return err;
}

static int await_device(struct peer *peer, const char *device, struct sgen_error *error)
{
	int up = peer_await_link(peer, device, error);

	if (up)
		return min(up, 0);
	return sgen_fail(error, -ENOLINK, "%s has no link after the change (the limit is %llu s)",
			 device, CARRIER_PATIENCE_NS / NSEC_PER_SEC);
}

static int await(struct runner *runner, struct task *task, struct sgen_error *error)
{
	if (await_device(task->peer, task->set.device, error))
		return error->code;
	return strcmp(task->set.device, task->routed) ?
		       await_device(task->peer, task->routed, error) :
		       0;
}

static int check(struct runner *runner, struct task *task, struct sgen_error *error)
{
	struct setting_answer answer;
	int err = peer_set(task->peer, task->set.device, task->set.name, NULL, &answer, error);

	if (!err && answer.value.value != task->value.value)
		err = sgen_fail(error, -EINVAL,
				"%s took %s=%s, but had changed it to %lld once the link was up",
				task->set.device, task->set.name, task->set.value,
				answer.value.value);
	setting_answer_free(&answer);
	return err;
}

/*
 * A setting can depend on a later one, or be undone by it, or by the link's negotiation,
 * as e1000e's pause is.  So each is made twice, and checked at the end.
 */
static int (*const steps[])(struct runner *runner, struct task *task, struct sgen_error *error) = {
	try, await, set, await, check,
};

int runner_configure(struct runner *runner, const struct test *test, struct sgen_error *error)
{
	struct task tasks[ENDS * DEVICE_SETTINGS_MAX], *task, *last = tasks;
	char routed[ENDS][IFNAMSIZ];
	const char *const *text;
	unsigned int step;
	enum end end;

	for (end = NEAR; end < ENDS; end++) {
		text = test->device_settings[end];
		if (*text && runner_find_device(runner, test, end, routed[end], error))
			return error->code;
		for (; *text; text++, last++) {
			*last = (struct task){ &runner->peers[end], .routed = routed[end] };
			if (assignment_parse(*text, &last->set, error))
				return error->code;
			if (!*last->set.device)
				strscpy(last->set.device, routed[end], IFNAMSIZ);
		}
	}
	for (step = 0; step < ARRAY_SIZE(steps); step++)
		for (task = tasks; task < last; task++)
			if (steps[step](runner, task, error))
				return error->code;
	return 0;
}
