// SPDX-License-Identifier: GPL-2.0
/* Made-up hosts of 256 CPUs: 128 cores of two threads, on four nodes */
#include "core/cpulist.h"
#include "core/placement.h"
#include "unit.h"

#define CPUS 256
#define CORES 128
#define CORES_PER_NODE 32
#define NOWHERE (-1)

enum numbering {
	APART, /* siblings are 0 and 128; node 1 is 32-63,160-191 */
	ADJACENT, /* siblings are 0 and 1; node 1 is 64-127 */
};

static struct sgen_placement flow;
static struct sgen_nics nics;

static void begin(enum numbering numbering, const char *text)
{
	struct sgen_settings settings = settings_from(text);
	u32 i, core;

	sgen_placement_free(&flow);
	assert_int_equal(sgen_placement_init(&flow, &settings, CPUS), 0);
	nics = (struct sgen_nics){};
	for (i = 0; i < CPUS; i++) {
		core = numbering == APART ? i % CORES : i / 2;
		flow.cpus[i] = (struct sgen_cpu){ .node = core / CORES_PER_NODE,
						  .core = numbering == APART ? core : 2 * core,
						  .online = true,
						  .allowed = true };
	}
}

static bool mark(unsigned int cpu, void *listed)
{
	((bool *)listed)[cpu] = true;
	return true;
}

static bool is_in(const char *list, u32 cpu)
{
	bool listed[CPUS] = {};
	struct sgen_error error;

	assert_int_equal(sgen_cpulist_walk(list, mark, listed, &error), 0);
	return listed[cpu];
}

/* Make a member true for the CPUs of a list, and false for the rest. */
#define ONLY(member, list)                                      \
	do {                                                    \
		for (u32 _i = 0; _i < CPUS; _i++)               \
			flow.cpus[_i].member = is_in(list, _i); \
	} while (0)

static int hire(int incoming_cpu)
{
	int cpu = sgen_placement_choose(&flow, &nics, incoming_cpu);

	if (cpu >= 0) {
		assert_false(flow.cpus[cpu].taken);
		flow.cpus[cpu].taken = true;
		flow.cpus[cpu].workers++;
	}
	return cpu;
}

/* The flow hires until it can no more, and must then have exactly these. */
static void expect_all(const char *list)
{
	u32 i;

	while (hire(NOWHERE) >= 0)
		;
	assert_int_equal(hire(NOWHERE), -ENXIO);
	for (i = 0; i < CPUS; i++)
		if (flow.cpus[i].taken != is_in(list, i))
			fail_msg("CPU %u is wrong for %s", i, list);
}

static void a_core_comes_before_a_sibling(void **state)
{
	int i, kind, cpu;

	for (kind = 0; kind < 4; kind++) {
		bool used[CPUS] = {};

		begin(kind % 2, kind / 2 ? "role=sink" : "role=send");
		for (i = 0; i < CORES; i++) {
			cpu = hire(NOWHERE);
			assert_in_range(cpu, 0, CPUS - 1);
			assert_false(used[flow.cpus[cpu].core]);
			used[flow.cpus[cpu].core] = true;
		}
		expect_all("0-255");
	}
}

static void workers_keep_to_the_nics_node(void **state)
{
	begin(APART, "");
	sgen_nics_add(&nics, 1);
	expect_all("32-63,160-191");

	begin(ADJACENT, "");
	sgen_nics_add(&nics, 3);
	sgen_nics_add(&nics, 3);
	expect_all("192-255");
}

static void nics_that_disagree_have_no_node(void **state)
{
	begin(ADJACENT, "");
	sgen_nics_add(&nics, 1);
	sgen_nics_add(&nics, 2);
	sgen_nics_add(&nics, 2);
	expect_all("0-255");
}

static void the_callers_affinity_comes_first(void **state)
{
	begin(ADJACENT, "");
	sgen_nics_add(&nics, 1);
	ONLY(allowed, "60-70");
	expect_all("64-70");

	begin(ADJACENT, "");
	sgen_nics_add(&nics, 1);
	ONLY(allowed, "3,200-203");
	expect_all("3,200-203");

	begin(ADJACENT, "");
	sgen_nics_add(&nics, 1);
	ONLY(isolated, "8-15,120-135");
	ONLY(allowed, "126-129");
	expect_all("126-127");
}

static void isolated_cpus_are_left_alone(void **state)
{
	begin(APART, "");
	ONLY(isolated, "2-127,130-255");
	expect_all("0-1,128-129");

	begin(ADJACENT, "");
	sgen_nics_add(&nics, 1);
	ONLY(isolated, "64-255");
	expect_all("0-63");
}

static void offline_cpus_are_left_out(void **state)
{
	/* Some cores have lost their first thread. */
	begin(APART, "");
	sgen_nics_add(&nics, 0);
	ONLY(online, "4-130");
	expect_all("4-31,128-130");

	begin(ADJACENT, "");
	sgen_nics_add(&nics, 3);
	ONLY(online, "0-191");
	expect_all("0-191");

	/* As the scheduler does, when a task's last CPU goes */
	begin(ADJACENT, "");
	ONLY(allowed, "9");
	ONLY(online, "0-3");
	expect_all("0-3");
}

static void the_interrupts_cpu_comes_last(void **state)
{
	int i;

	begin(ADJACENT, "");
	sgen_nics_add(&nics, 1);
	for (i = 1; i < CORES_PER_NODE; i++)
		assert_in_range(hire(64), 66, 127);
	for (i = 0; i < CORES_PER_NODE; i++)
		assert_in_range(hire(NOWHERE), 65, 127);
	assert_int_equal(hire(NOWHERE), 64);
}

static void only_a_nic_interrupts(void **state)
{
	begin(APART, "");
	assert_int_equal(hire(0), 0);

	/* Anyone may set a socket's SO_INCOMING_CPU to anything. */
	begin(APART, "");
	sgen_nics_add(&nics, SGEN_NO_NODE);
	assert_int_equal(hire(CPUS), 0);
}

static void other_flows_workers_count(void **state)
{
	begin(APART, "");
	sgen_nics_add(&nics, 0);
	ONLY(workers, "0-16,146-159");
	assert_int_equal(hire(NOWHERE), 17);

	/* Interrupts are better company than a worker. */
	begin(APART, "");
	sgen_nics_add(&nics, 0);
	ONLY(workers, "0-4,6-255");
	assert_int_equal(hire(5), 5);
}

static void ends_that_cannot_see_each_other_keep_apart(void **state)
{
	int numbering, i, first;

	for (numbering = APART; numbering <= ADJACENT; numbering++) {
		bool sends[CPUS] = {};

		begin(numbering, "role=send");
		for (i = 0; i < CORES / 2; i++)
			sends[flow.cpus[hire(NOWHERE)].core] = true;
		begin(numbering, "role=sink");
		for (i = 0; i < CORES / 2; i++)
			assert_false(sends[flow.cpus[hire(NOWHERE)].core]);
	}

	begin(ADJACENT, "role=request");
	ONLY(allowed, "6-7");
	first = hire(NOWHERE);
	begin(ADJACENT, "role=reply");
	ONLY(allowed, "6-7");
	assert_int_not_equal(hire(NOWHERE), first);
}

static void a_list_is_taken_as_it_stands(void **state)
{
	begin(ADJACENT, "role=sink cpus=0-2,70,200");
	sgen_nics_add(&nics, 1);
	ONLY(allowed, "0-2,70,200");
	ONLY(isolated, "0-1");
	ONLY(online, "0-199");
	ONLY(workers, "2");
	assert_int_equal(hire(0), 0);
	assert_int_equal(hire(0), 1);
	assert_int_equal(hire(0), 70);
	assert_int_equal(hire(0), 2);
	assert_int_equal(hire(0), -ENXIO);

	begin(ADJACENT, "cpus=200");
	ONLY(allowed, "200");
	ONLY(online, "0-199");
	assert_int_equal(hire(NOWHERE), -ENXIO);
}

static const struct CMUnitTest tests[] = {
	TEST(a_core_comes_before_a_sibling),   TEST(workers_keep_to_the_nics_node),
	TEST(nics_that_disagree_have_no_node), TEST(the_callers_affinity_comes_first),
	TEST(isolated_cpus_are_left_alone),    TEST(offline_cpus_are_left_out),
	TEST(the_interrupts_cpu_comes_last),   TEST(only_a_nic_interrupts),
	TEST(other_flows_workers_count),       TEST(ends_that_cannot_see_each_other_keep_apart),
	TEST(a_list_is_taken_as_it_stands),
};

GROUP(placement)
