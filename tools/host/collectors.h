/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The parts of a survey, as JSON.  Counters are read as they stand, and it is the
 * survey that takes one reading from another.  What cannot be read is left out.
 */
#ifndef SGEN_HOST_COLLECTORS_H
#define SGEN_HOST_COLLECTORS_H

#include "lib/os.h"
#include "model/json.h"

/* Every device of this namespace, by its index, with its counters and its qdiscs */
json_t *read_devices(void);
/* For read_devices() */
void add_qdiscs(json_t *devices);
/* The driver, the link and the offloads */
void add_ethtool_facts(json_t *device);
json_t *read_driver_counters(const char *name);
/* These need the `bus` of add_ethtool_facts(). */
void add_pci_facts(json_t *device);
void add_interrupts(json_t *device);

/* By CPU number, and ALL_CPUS for their sum; only differences mean much. */
#define ALL_CPUS "all"
json_t *read_cpus(void);
/* A list, from this process's cgroup upwards */
json_t *read_cpu_quotas(void);
json_t *read_cpu_model(void);
/* IP's and UDP's counters, of both families together */
json_t *read_stack(void);

/* A counter of perf's on each CPU */
struct cpu_counters {
	int *fds;
	u32 count;
};

void cpu_counters_open(struct cpu_counters *counters, u32 type, u64 event);
/* Their sum; NULL unless every CPU has counted */
json_t *cpu_counters_read(const struct cpu_counters *counters);
void cpu_counters_close(struct cpu_counters *counters);

static inline void set_count(json_t *object, const char *key, u64 count)
{
	json_object_set_new(object, key, json_integer(count & SGEN_QUANTITY_MAX));
}

static inline void set_text(json_t *object, const char *key, const char *text)
{
	if (*text)
		json_object_set_new(object, key, text_to_json(text));
}

/* For use within one call */
struct index_key {
	char text[sizeof("4294967295")];
};

static inline struct index_key index_key(u32 index)
{
	struct index_key key;

	scnprintf(key.text, sizeof(key.text), "%u", index);
	return key;
}

#endif
