// SPDX-License-Identifier: GPL-2.0
#include "analysis/bottleneck.h"
#include "fixture.h"

#define SECONDS 10
#define MSS 1448
#define HEADERS 42

/* The field is not checked, so a bad value within it reads as absent. */
#define MADE_UP_FIELDS(F) F(direction, direction)
DECLARE_RECORD(made_up, MADE_UP_FIELDS);
DEFINE_RECORD(made_up, MADE_UP_FIELDS);

static struct sgen_settings settings;
static json_t *direction;

/* Returns the object that holds the last key of @path, which @key then is. */
static json_t *walk(const char *path, char key[128])
{
	json_t *at = direction;
	char full[128], *rest = full, *step;

	if (path[1] == 'x' && (!path[2] || path[2] == '.'))
		scnprintf(full, sizeof(full), "%s.facts.devices.0%s",
			  *path == 't' ? "sender" : "receiver", path + 2);
	else
		strscpy(full, path, sizeof(full));
	for (step = strsep(&rest, "."); rest; step = strsep(&rest, "."))
		at = json_is_array(at) ? json_array_get(at, atoi(step)) : json_object_get(at, step);
	assert_non_null(at);
	strscpy(key, step, 128);
	return at;
}

json_t *fixture_get(const char *path)
{
	char key[128];
	json_t *at = walk(path, key);

	return json_is_array(at) ? json_array_get(at, atoi(key)) : json_object_get(at, key);
}

void fixture_set(const char *path, const char *format, ...)
{
	char key[128], text[2048], *quote;
	json_t *at = walk(path, key), *value;
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	while ((quote = strchr(text, '\'')))
		*quote = '"';
	value = json_loads(text, JSON_DECODE_ANY, NULL);
	assert_non_null(value);
	if (!json_is_array(at))
		json_object_set_new(at, key, value);
	else if ((size_t)atoi(key) < json_array_size(at))
		json_array_set_new(at, atoi(key), value);
	else
		json_array_append_new(at, value);
}

void fixture_remove(const char *path)
{
	char key[128];

	assert_int_equal(json_object_del(walk(path, key), key), 0);
}

/* It is built under a name of its own, which both ends' paths can then begin with. */
static void add_end(const char *side, double speed, double rate, double packets, double size)
{
	const char *way = *side == 's' ? "tx" : "rx";

	fixture_set("end",
		    "{'bytes': %.0f, 'bits_per_second': %f, 'calls': %.0f, 'elapsed_ns': 1e10, 'streams': 1, 'workers': 1, 'worker_cpu_ns': 1e9, 'sndbuf': 4e6, 'rcvbuf': 4e6}",
		    packets * size, rate, packets);
	fixture_set("end.facts",
		    "{'elapsed_ns': 1e10, 'cpu_span_ns': 1e10, 'worker_cpus': [0], 'ip_version': 4, 'devices': []}");
	fixture_set("end.facts.cpus",
		    "[{'cpu': 0, 'busy_ns': 1e9}, {'cpu': 1}, {'cpu': 2}, {'cpu': 3}]");
	fixture_set("end.facts.stack", "{'ip_received': %.0f, 'ip_delivered': %.0f}", packets,
		    packets);
	fixture_set("end.facts.sockets",
		    "{'sampled_ns': 1e10, 'path_limited_ns': 1e10, 'drops': 0}");
	fixture_set("end.facts.devices.0",
		    "{'name': 'eth0', 'carrier': true, 'ethernet_port': true, 'mtu': 1500, 'duplex': 'full', 'speed_bits_per_second': %f, 'qdiscs': [], 'interrupts_by_cpu': {'2': 900}}",
		    speed);
	fixture_set("end.facts.devices.0.counters", "{'%s_packets': %.0f, '%s_bytes': %.0f}", way,
		    packets, way, packets * (size + HEADERS));
	json_object_set(direction, side, fixture_get("end"));
	fixture_remove("end");
}

void fixture_start(const char *text, double speed, double rate)
{
	json_int_t size, packets;

	settings = settings_from(text);
	size = settings.protocol == SGEN_TCP ? MSS : settings.size;
	packets = rate * SECONDS / 8 / size;
	json_decref(direction);
	direction = json_object();
	add_end("sender", speed, rate, packets, size);
	add_end("receiver", speed, rate, packets, size);
	if (settings.protocol == SGEN_TCP) {
		fixture_set("sender.mss", "%d", MSS);
		fixture_set("sender.rtt_ns", "1e6");
		return;
	}
	fixture_set("sender.size", "%lld", size);
	fixture_set("sender.datagrams", "%lld", packets);
	fixture_set("receiver.datagrams", "%lld", packets);
	fixture_set("receiver.lost", "0");
}

static void add(const char *path, json_int_t amount)
{
	fixture_set(path, "%lld", json_integer_value(fixture_get(path)) + amount);
}

void fixture_lose(json_int_t count, bool before_nic)
{
	add("receiver.lost", count);
	add("receiver.datagrams", -count);
	if (!before_nic)
		return;
	add("rx.counters.rx_packets", -count);
	add("rx.counters.rx_bytes", -count * (settings.size + HEADERS));
	add("receiver.facts.stack.ip_received", -count);
	add("receiver.facts.stack.ip_delivered", -count);
}

json_t *fixture_json(void)
{
	return direction;
}

const struct direction *fixture_judge(void)
{
	json_t *told = json_pack("{s:O}", "direction", direction);
	static struct made_up made_up;
	struct sgen_error error;

	made_up_free(&made_up);
	assert_int_equal(made_up_decode(&made_up, told, &error), 0);
	json_decref(told);
	bottleneck_add(&made_up.direction, &settings);
	return &made_up.direction;
}
