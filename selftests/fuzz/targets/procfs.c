// SPDX-License-Identifier: GPL-2.0
/* The parts are /proc's stat, cpuinfo, net/snmp, net/snmp6 and interrupts. */
#include "fuzz.h"
#include "host/collectors.h"

static void expect_counts(json_t *counters)
{
	const char *key;
	json_t *value;

	json_object_foreach(counters, key, value)
		expect(json_is_integer(value) && json_integer_value(value) >= 0);
}

static void fuzz_procfs(char *input, size_t len)
{
	json_t *device = json_pack("{s:s, s:s}", "name", "eth0", "bus", "0000:00:02.0");
	json_t *cpus, *cpu, *model, *stack;
	const char *key;

	mock_system.has_proc = true;
	cpus = read_cpus();
	json_object_foreach(cpus, key, cpu)
		expect_counts(cpu);
	model = read_cpu_model();
	expect(!model || json_is_string(model));
	stack = read_stack();
	expect_counts(stack);
	add_interrupts(device);
	expect(exact(device, "interrupts") >= 0);
	json_decref(json_pack("[o, o*, o, o]", cpus, model, stack, device));
}

TARGET(procfs)
