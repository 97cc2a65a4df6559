// SPDX-License-Identifier: GPL-2.0
#include <ifaddrs.h>
#include <limits.h>

#include "core/cpulist.h"
#include "host/devices.h"
#include "host/host.h"
#include "lib/os.h"
#include "socket.h"
#include "user_topology.h"

#define SYSTEM "/sys/devices/system/"

static bool add_to_set(unsigned int number, void *set)
{
	CPU_SET(number, (cpu_set_t *)set);
	return true;
}

/* A list that this kernel does not have is empty. */
static __printf(1, 2) cpu_set_t read_list(const char *format, ...)
{
	char path[PATH_MAX], line[5 * CPU_SETSIZE];
	struct sgen_error unused;
	cpu_set_t set = {};
	va_list args;

	va_start(args, format);
	vsnprintf(path, sizeof(path), format, args);
	va_end(args);
	read_line(path, line, sizeof(line));
	sgen_cpulist_walk(line, add_to_set, &set, &unused);
	return set;
}

static void read_cores(struct sgen_placement *placement)
{
	cpu_set_t isolated = read_list(SYSTEM "cpu/isolated");
	cpu_set_t tickless = read_list(SYSTEM "cpu/nohz_full");
	cpu_set_t siblings;
	u32 i, core;

	for (i = 0; i < placement->count; i++) {
		siblings = read_list(SYSTEM "cpu/cpu%u/topology/thread_siblings_list", i);
		for (core = 0; core < i && !CPU_ISSET(core, &siblings); core++)
			;
		placement->cpus[i].core = core;
		placement->cpus[i].isolated = CPU_ISSET(i, &isolated) || CPU_ISSET(i, &tickless);
	}
}

static void read_nodes(struct sgen_placement *placement)
{
	cpu_set_t nodes = read_list(SYSTEM "node/online"), cpus;
	u32 node, i;

	for (node = 0; node < CPU_SETSIZE; node++) {
		if (!CPU_ISSET(node, &nodes))
			continue;
		cpus = read_list(SYSTEM "node/node%u/cpulist", node);
		for (i = 0; i < placement->count; i++)
			if (CPU_ISSET(i, &cpus))
				placement->cpus[i].node = node;
	}
}

int user_topology_init(struct user_topology *topology, const struct sgen_settings *settings,
		       const cpu_set_t *allowed, struct sgen_error *error)
{
	struct sgen_placement *placement = &topology->placement;
	u32 count = CPU_SETSIZE, present = sysconf(_SC_NPROCESSORS_CONF), i;

	while (count > present && !CPU_ISSET(count - 1, allowed))
		count--;
	if (sgen_placement_init(placement, settings, count))
		return sgen_fail_errno(error, -ENOMEM, "cannot start the user engine");
	topology->settings = settings;
	topology->claims = user_claims_open();
	for (i = 0; i < count; i++) {
		placement->cpus[i].allowed = CPU_ISSET(i, allowed);
		placement->cpus[i].online = CPU_ISSET(i, allowed);
	}
	if (placement->automatic) {
		read_cores(placement);
		read_nodes(placement);
	}
	return 0;
}

void user_topology_free(struct user_topology *topology)
{
	if (topology->placement.cpus && topology->claims >= 0)
		close(topology->claims);
	sgen_placement_free(&topology->placement);
}

static void find_device_of_address(const struct sgen_address *local, char device[IFNAMSIZ])
{
	struct ifaddrs *list, *entry;
	struct sgen_address address;

	if (getifaddrs(&list))
		return;
	for (entry = list; entry && !*device; entry = entry->ifa_next) {
		if (!entry->ifa_addr || entry->ifa_addr->sa_family != sgen_address_domain(local))
			continue;
		sgen_address_from_sockaddr(&address, (union sgen_sockaddr *)entry->ifa_addr);
		/* An IPv4 address may have a label, such as eth0:1, for a name. */
		if (!memcmp(address.ip, local->ip, sizeof(address.ip)))
			scnprintf(device, IFNAMSIZ, "%.*s", (int)strcspn(entry->ifa_name, ":"),
				  entry->ifa_name);
	}
	freeifaddrs(list);
}

/* It is left empty if the socket's packets may come in anywhere. */
static void find_device(const struct sgen_settings *settings, int fd, char device[IFNAMSIZ])
{
	struct sgen_address address;
	socklen_t len = IFNAMSIZ;

	if (!socket_peer(fd, &address) && probe_route(settings, &address, device))
		return;
	getsockopt(fd, SOL_SOCKET, SO_BINDTODEVICE, device, &len);
	if (!*device && !socket_local(fd, &address))
		find_device_of_address(&address, device);
}

/* By bus address, because /sys/class/net may be that of another namespace */
static void add_nic(const char *device, struct sgen_nics *nics)
{
	char bus[PROBE_NAME], path[PATH_MAX], line[16];

	if (!probe_bus(device, bus))
		return;
	scnprintf(path, sizeof(path), "/sys/bus/pci/devices/%s/numa_node", bus);
	sgen_nics_add(nics, read_line(path, line, sizeof(line)) ? atoi(line) : SGEN_NO_NODE);
}

static struct sgen_nics find_nics(const char *name)
{
	struct device_list devices = read_devices();
	struct device *top = device_named(&devices, name), *device;
	struct sgen_nics nics = {};

	if (top)
		pick_all_below(&devices, top);
	for_each_item(device, &devices)
		if (!device->kind.chars && (!top || is_picked(device)))
			add_nic(text_of(device->name), &nics);
	device_list_free(&devices);
	return nics;
}

/* While a flow listens, CPUs may go offline or leave its cpuset. */
static void refresh(struct user_topology *topology, int fd)
{
	struct sgen_placement *placement = &topology->placement;
	char device[IFNAMSIZ] = "";
	cpu_set_t usable;
	u32 i;

	if (!sched_getaffinity(0, sizeof(usable), &usable))
		for (i = 0; i < placement->count; i++)
			placement->cpus[i].online = CPU_ISSET(i, &usable);
	find_device(topology->settings, fd, device);
	if (!topology->knows_nics || strcmp(device, topology->device))
		topology->nics = find_nics(device);
	strscpy(topology->device, device, sizeof(topology->device));
	topology->knows_nics = true;
}

int user_topology_claim(struct user_topology *topology, int fd)
{
	int incoming_cpu = socket_option(fd, SOL_SOCKET, SO_INCOMING_CPU);
	struct sgen_placement *placement = &topology->placement;

	if (placement->automatic)
		refresh(topology, fd);
	/* Most streams of a large flow find no CPU to spare, whatever other flows hold. */
	if (sgen_placement_choose(placement, &topology->nics, incoming_cpu) < 0)
		return -ENXIO;
	return user_claims_choose(topology->claims, placement, &topology->nics, incoming_cpu);
}
