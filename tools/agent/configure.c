// SPDX-License-Identifier: GPL-2.0
/* The requests that change this host's devices, which only the user's own agent obeys */
#include "host/config.h"
#include "host/host.h"
#include "model/json.h"
#include "session.h"

/* Each fills @reply, whose type is already set. */
static int find_device(struct session *session, json_t *message, json_t *reply,
		       struct sgen_error *error)
{
	char device[IFNAMSIZ], text[SGEN_ADDRESS_TEXT];
	struct sgen_settings settings;
	struct sgen_address source;

	if (read_settings(json_object_get(message, "flow"), false, &settings, error))
		return error->code;
	if (sgen_address_needs_scope(&settings.connect) && !*settings.connect.scope &&
	    !*settings.device)
		return sgen_fail(error, -EINVAL, "the address is link-local, so name the device");
	if (!probe_route(&settings, &settings.connect, device) ||
	    !probe_source(&settings, &settings.connect, &source))
		return sgen_fail(error, -ENETUNREACH, "there is no route to %s",
				 sgen_address_format(&settings.connect, text));
	source.port = settings.connect.port;
	source.has_port = true;
	json_object_set_new(reply, "device", text_to_json(device));
	json_object_set_new(reply, "source", json_string(sgen_address_format(&source, text)));
	return 0;
}

static int set(struct session *session, json_t *message, json_t *reply, struct sgen_error *error)
{
	const char *value = json_string_value(json_object_get(message, "value"));
	struct setting_answer answer;
	char name[SETTING_NAME];

	strscpy(name, word(message, "name"), sizeof(name));
	if (hold_set(&session->holds, word(message, "device"), normalise_setting_name(name), value,
		     &answer, error))
		return error->code;
	json_object_update_new(reply, setting_answer_encode(&answer));
	setting_answer_free(&answer);
	return 0;
}

static int await_link(struct session *session, json_t *message, json_t *reply,
		      struct sgen_error *error)
{
	bool up = hold_await_link(session->holds, word(message, "device"));

	return json_object_set_new(reply, "up", json_boolean(up));
}

static int restore(struct session *session, json_t *message, json_t *reply,
		   struct sgen_error *error)
{
	return holds_release(&session->holds, error);
}

static const struct {
	const char *name;
	int (*obey)(struct session *session, json_t *message, json_t *reply,
		    struct sgen_error *error);
} actions[] = {
	{ "find", find_device },
	{ "set", set },
	{ "await", await_link },
	{ "restore", restore },
};

int session_configure(struct session *session, json_t *message, struct sgen_error *error)
{
	unsigned int i = 0;
	json_t *reply;

	if (session->hosting)
		return sgen_fail(error, -EACCES,
				 "refused: a server changes no device for a client");
	while (i < ARRAY_SIZE(actions) && strcmp(word(message, "action"), actions[i].name))
		i++;
	if (i == ARRAY_SIZE(actions) || strlen(word(message, "device")) >= IFNAMSIZ)
		return sgen_fail(error, -EPROTO,
				 "a control message has no valid action and device");
	/* A keeper must not inherit a test's sockets. */
	session_clear(session);
	reply = json_pack("{s:s}", "type", "configured");
	if (!actions[i].obey(session, message, reply, error))
		return channel_send(session->channel, reply, error);
	json_decref(reply);
	return error->code;
}
