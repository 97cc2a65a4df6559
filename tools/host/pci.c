// SPDX-License-Identifier: GPL-2.0
/* By bus address, because /sys/class/net may be that of another namespace */
#include <limits.h>

#include "collectors.h"

#define PCI_DEVICES "/sys/bus/pci/devices/"
/* From this rate on, the line code is 128b/130b in place of 8b/10b. */
#define DENSE_CODE_GIGATRANSFERS 8

static double read_number(const char *folder, const char *file)
{
	char path[PATH_MAX], line[64];

	scnprintf(path, sizeof(path), "%s/%s", folder, file);
	read_line(path, line, sizeof(line));
	return strtod(line, NULL);
}

static bool exists(const char *folder, const char *prefix, const char *file)
{
	char path[PATH_MAX];

	scnprintf(path, sizeof(path), "%s/%s%s", folder, prefix, file);
	return !access(path, F_OK);
}

static bool find_folder(const json_t *device, char folder[PATH_MAX])
{
	char path[PATH_MAX];

	scnprintf(path, sizeof(path), PCI_DEVICES "%s", word(device, "bus"));
	return strchr(word(device, "bus"), ':') && realpath(path, folder);
}

static double link_bits_per_second(const char *folder)
{
	double speed = read_number(folder, "current_link_speed");

	return 1e9 * speed * read_number(folder, "current_link_width") *
	       (speed < DENSE_CODE_GIGATRANSFERS ? 0.8 : 128.0 / 130);
}

/* The narrowest link between the card and the root is the one that counts. */
static json_t *read_pcie(char *folder)
{
	json_t *pcie = NULL;
	double bits;

	for (; strchr(folder, ':'); *strrchr(folder, '/') = '\0') {
		bits = link_bits_per_second(folder);
		if (bits <= 0 || (pcie && bits >= figure(pcie, "bits_per_second")))
			continue;
		pcie = pcie  ?:
			       json_pack("{s:f, s:i}", "max_gigatransfers",
					 read_number(folder, "max_link_speed"), "max_lanes",
					 (int)read_number(folder, "max_link_width"));
		json_object_set_new(pcie, "gigatransfers",
				    json_real(read_number(folder, "current_link_speed")));
		set_count(pcie, "lanes", read_number(folder, "current_link_width"));
		set_count(pcie, "bits_per_second", bits);
	}
	return pcie;
}

void add_pci_facts(json_t *device)
{
	char folder[PATH_MAX];
	bool module;

	if (!find_folder(device, folder))
		return;
	/* A driver that is built in has no state of loading. */
	module = exists("/sys/module", word(device, "driver"), "/initstate") ||
		 exists(folder, "driver/module", "/initstate");
	json_object_set_new(device, "module", json_boolean(module));
	json_object_set_new(device, "pcie", read_pcie(folder));
}

/*
 * Handlers are called "eth0" or "eth0-rx-1", and those of one line are listed with
 * commas.  Without MSI, virtio's has the name of its device in the PCI @folder.
 */
static bool names_device(char *handlers, const char *name, const char *folder)
{
	size_t len = strlen(name);
	const char *handler;

	while ((handler = strsep(&handlers, "\n, "))) {
		if (!strncmp(handler, name, len) && (!handler[len] || handler[len] == '-'))
			return true;
		if (folder && !strncmp(handler, "virtio", 6) && exists(folder, "", handler))
			return true;
	}
	return false;
}

/* The columns are those of @heading, "CPU0 CPU2 ...", which has only CPUs that are online. */
static u64 add_by_cpu(json_t *by_cpu, const char *heading, const char *counts)
{
	u64 sum = 0, count;
	int used, taken;
	u32 cpu;

	while (sscanf(heading, " CPU%u%n", &cpu, &used) == 1 &&
	       sscanf(counts, "%llu%n", &count, &taken) == 1) {
		set_count(by_cpu, index_key(cpu).text, exact(by_cpu, index_key(cpu).text) + count);
		sum += count;
		heading += used;
		counts += taken;
	}
	return sum;
}

void add_interrupts(json_t *device)
{
	FILE *file = has(device, "bus") ? fopen("/proc/interrupts", "re") : NULL;
	char folder[PATH_MAX], *heading = NULL, *line = NULL, *counts;
	bool pci = find_folder(device, folder), headed;
	size_t heading_room = 0, room = 0;
	json_t *by_cpu = json_object();
	u64 total = 0;
	u32 irq;

	headed = file && getline(&heading, &heading_room, file) > 0;
	while (headed && getline(&line, &room, file) > 0) {
		irq = strtoul(line, &counts, 10);
		if (counts == line || *counts++ != ':')
			continue;
		if (names_device(counts + strspn(counts, " 0123456789"), word(device, "name"),
				 pci ? folder : NULL) ||
		    (pci && exists(folder, "msi_irqs/", index_key(irq).text)))
			total += add_by_cpu(by_cpu, heading, counts);
	}
	if (json_object_size(by_cpu)) {
		set_count(device, "interrupts", total);
		json_object_set(device, "interrupts_by_cpu", by_cpu);
	}
	json_decref(by_cpu);
	if (file)
		fclose(file);
	free(heading);
	free(line);
}
