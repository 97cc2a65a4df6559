// SPDX-License-Identifier: GPL-2.0
/* The messages that ask the two ends to set a test up */
#include "model/json.h"
#include "runner.h"

/* Only what is set is sent, so an older agent minds only what it is asked for. */
json_t *request_flow(const struct test *test, const struct flow *flow, enum end end)
{
	struct sgen_settings settings = flow_settings_at(test, flow, end);
	json_t *object = json_object();
	char text[SGEN_SETTING_TEXT];
	unsigned int id;

	for (id = 0; id < SGEN_SETTINGS; id++)
		if (sgen_setting_is_set(&settings, id) &&
		    (end == NEAR || !sgen_setting_table[id].local || id == SGEN_SETTING_file))
			json_object_set_new(object, sgen_setting_table[id].name,
					    text_to_json(sgen_setting_format(&settings, id, text)));
	if (end == FAR && test->peer_cpus)
		json_object_set_new(object, "cpus", text_to_json(test->peer_cpus));
	if (end == FAR && test->peer_device)
		json_object_set_new(object, "device", text_to_json(test->peer_device));
	return object;
}

static json_t *request(const struct test *test, const char *type, enum end end)
{
	json_t *flows = json_array();
	const struct flow *flow;

	for_each_flow(flow, test)
		json_array_append_new(flows, request_flow(test, flow, end));
	return json_pack("{s:s, s:s, s:s, s:I, s:o}", "type", type, "drop_reasons",
			 drop_tracing_name(test->tracing), "engine",
			 engine_name(test->engines[end]), "interval_ns",
			 (json_int_t)test->interval_ns, "flows", flows);
}

json_t *request_listen(const struct test *test)
{
	json_t *message = request(test, "listen", FAR);

	json_object_set_new(message, "expected_ns", json_real(test_expected_ns(test)));
	if (test->ports.first)
		json_object_set_new(message, "ports",
				    json_pack("[i, i]", test->ports.first, test->ports.last));
	return message;
}

json_t *request_connect(const struct test *test, const struct sgen_address *address,
			const json_t *listening)
{
	json_t *message = request(test, "connect", NEAR), *flow;
	const json_t *ports = json_object_get(listening, "ports");
	struct sgen_address to = *address;
	char text[SGEN_ADDRESS_TEXT];
	size_t i;

	json_object_set_new(message, "cookie", json_string(word(listening, "cookie")));
	json_array_foreach(json_object_get(message, "flows"), i, flow) {
		to.port = json_integer_value(json_array_get(ports, i));
		to.has_port = true;
		json_object_set_new(flow, "connect", text_to_json(sgen_address_format(&to, text)));
	}
	return message;
}

json_t *request_observe(const struct test *test, const struct sgen_address *address,
			const u16 *ports)
{
	/* An observer need not have the device that a link-local address names. */
	struct sgen_address host = { .family = address->family };
	char text[SGEN_ADDRESS_TEXT];
	json_t *list = json_array();
	u32 i;

	memcpy(host.ip, address->ip, sizeof(host.ip));
	for (i = 0; i < test->flow_count; i++)
		json_array_append_new(list, json_integer(ports[i]));
	return json_pack("{s:s, s:s, s:i, s:s, s:o}", "type", "observe", "drop_reasons",
			 drop_tracing_name(test->tracing), "ip_protocol",
			 sgen_protocol_on_wire(sgen_protocol_of(&test->flows->settings)), "address",
			 sgen_address_format(&host, text), "ports", list);
}
