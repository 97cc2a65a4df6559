// SPDX-License-Identifier: GPL-2.0
/* A NIC is found by its bus address, because /sys/class/net may be another namespace's. */
#include <limits.h>

#include "collectors.h"
#include "devices.h"
#include "lib/human.h"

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

static bool find_folder(const struct device *device, char folder[PATH_MAX])
{
	char path[PATH_MAX];

	scnprintf(path, sizeof(path), PCI_DEVICES "%s", text_of(device->bus));
	return strchr(text_of(device->bus), ':') && realpath(path, folder);
}

static double link_bits_per_second(const char *folder)
{
	double speed = read_number(folder, "current_link_speed");

	return 1e9 * speed * read_number(folder, "current_link_width") *
	       (speed < DENSE_CODE_GIGATRANSFERS ? 0.8 : 128.0 / 130);
}

/* The narrowest link between the NIC and the root is the one that counts. */
static struct pcie_link read_pcie(char *folder)
{
	struct pcie_link pcie = {};
	double bits;

	for (; strchr(folder, ':'); *strrchr(folder, '/') = '\0') {
		bits = link_bits_per_second(folder);
		if (bits <= 0 || (pcie.present && bits >= pcie.bits_per_second.value))
			continue;
		if (!pcie.present) {
			pcie.max_gigatransfers = real_of(read_number(folder, "max_link_speed"));
			pcie.max_lanes = count_of(read_number(folder, "max_link_width"));
		}
		pcie.present = true;
		pcie.gigatransfers = real_of(read_number(folder, "current_link_speed"));
		pcie.lanes = count_of(read_number(folder, "current_link_width"));
		pcie.bits_per_second = count_of(bits);
	}
	return pcie;
}

void add_pci_info(struct device *device)
{
	char folder[PATH_MAX];
	bool module;

	if (!find_folder(device, folder))
		return;
	/* A driver that is built in has no state of loading. */
	module = exists("/sys/module", text_of(device->driver), "/initstate") ||
		 exists(folder, "driver/module", "/initstate");
	device->module = boolean_of(module);
	device->pcie = read_pcie(folder);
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
static void add_counts(struct device *device, const char *heading, const char *counts)
{
	struct count_map *by_cpu = &device->interrupts_by_cpu;
	struct count_map_entry *entry;
	size_t column = 0;
	int used, taken;
	u64 count;
	u32 cpu;

	while (sscanf(heading, " CPU%u%n", &cpu, &used) == 1 &&
	       sscanf(counts, "%llu%n", &count, &taken) == 1) {
		if (column == by_cpu->count)
			count_map_append(by_cpu)->key = text_new(human_format("%u", cpu).text);
		entry = &by_cpu->items[column++];
		entry->value = counter_of(entry->value.value + count);
		device->interrupts = counter_of(device->interrupts.value + count);
		heading += used;
		counts += taken;
	}
}

static void add_affinity(struct device *device, u32 irq)
{
	char cpus[256];

	if (read_line(human_format("/proc/irq/%u/smp_affinity_list", irq).text, cpus, sizeof(cpus)))
		*text_list_append(&device->irq_affinity) = text_mended(cpus);
}

void add_interrupts(struct device *device)
{
	FILE *file = device->bus.chars ? fopen("/proc/interrupts", "re") : NULL;
	char folder[PATH_MAX], *heading = NULL, *line = NULL, *counts;
	bool pci = find_folder(device, folder), headed;
	size_t heading_room = 0, room = 0;
	u32 irq;

	headed = file && getline(&heading, &heading_room, file) > 0;
	while (headed && getline(&line, &room, file) > 0) {
		irq = strtoul(line, &counts, 10);
		if (counts == line || *counts++ != ':')
			continue;
		if (names_device(counts + strspn(counts, " 0123456789"), text_of(device->name),
				 pci ? folder : NULL) ||
		    (pci && exists(folder, "msi_irqs/", human_format("%u", irq).text))) {
			add_counts(device, heading, counts);
			add_affinity(device, irq);
		}
	}
	if (file)
		fclose(file);
	free(heading);
	free(line);
}
