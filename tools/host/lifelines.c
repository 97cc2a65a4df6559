// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>

#include "devices.h"
#include "host.h"
#include "lib/file.h"
#include "lib/human.h"
#include "lib/netlink.h"
#include "lifelines.h"

static void pick(struct device_list *devices, struct device *device)
{
	if (device)
		pick_all_below(devices, device);
}

static int pick_if_default(const struct nlmsghdr *message, void *devices)
{
	const struct rtmsg *header = mnl_nlmsg_get_payload(message);
	const struct attributes route = netlink_parse(message, sizeof(*header));
	const struct nlattr *hops = route.at[RTA_MULTIPATH];
	const struct rtnexthop *hop = hops ? mnl_attr_get_payload(hops) : NULL;
	int left = hops ? mnl_attr_get_payload_len(hops) : 0;

	if (header->rtm_dst_len || header->rtm_type != RTN_UNICAST)
		return MNL_CB_OK;
	pick(devices, device_at_index(devices, netlink_number(route.at[RTA_OIF])));
	for (; left >= (int)sizeof(*hop) && RTNH_OK(hop, left); hop = RTNH_NEXT(hop)) {
		pick(devices, device_at_index(devices, hop->rtnh_ifindex));
		left -= RTNH_ALIGN(hop->rtnh_len);
	}
	return MNL_CB_OK;
}

static void pick_ssh_route(struct device_list *devices, const char *variable)
{
	char client[SGEN_ADDRESS_TEXT], device[IFNAMSIZ];
	struct sgen_settings settings;
	struct sgen_error unheeded;

	sgen_settings_init(&settings);
	if (sscanf(variable, "SSH_CONNECTION=%64s", client) == 1 &&
	    !sgen_setting_parse(&settings, SGEN_SETTING_connect,
				human_format(strchr(client, ':') ? "[%s]:1" : "%s:1", client).text,
				&unheeded) &&
	    probe_route(&settings, &settings.connect, device))
		pick(devices, device_named(devices, device));
}

static int parent_of(int pid)
{
	char line[1024];
	int parent = 0;

	if (read_line(human_format("/proc/%d/stat", pid).text, line, sizeof(line)))
		sscanf(strrchr(line, ')') ?: "", ") %*c %d", &parent);
	return parent;
}

/* sudo hides the variable, but the shell that called it still has it. */
static void pick_ssh_routes(struct device_list *devices)
{
	char *environment, *variable;
	int pid, fd;
	size_t len;

	for (pid = getpid(); pid > 1; pid = parent_of(pid)) {
		fd = open(human_format("/proc/%d/environ", pid).text, O_RDONLY | O_CLOEXEC);
		if (fd < 0)
			continue;
		environment = file_read(fd, 16 * SZ_1M, &len);
		for (variable = environment; variable && variable < environment + len;
		     variable += strlen(variable) + 1)
			pick_ssh_route(devices, variable);
		free(environment);
		close(fd);
	}
}

const char *find_lifeline(const char *name)
{
	struct device_list devices = read_devices();
	const struct device *device = device_named(&devices, name);
	const char *lifeline = NULL;

	pick_ssh_routes(&devices);
	if (device && is_picked(device))
		lifeline = "your ssh connection";
	netlink_dump(RTM_GETROUTE, sizeof(struct rtmsg), pick_if_default, &devices);
	if (device && is_picked(device))
		lifeline = lifeline ?: "the default route";
	device_list_free(&devices);
	return lifeline;
}
