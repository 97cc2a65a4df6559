// SPDX-License-Identifier: GPL-2.0
/* One device's MTU and state, through rtnetlink, and its folder in sysfs */
#include <fcntl.h>
#include <linux/mount.h>
#include <sys/syscall.h>

#include "config.h"
#include "lib/human.h"
#include "lib/os.h"
#include "link.h"

#define LINK_LOOK_NS (20 * NSEC_PER_MSEC)

struct ifinfomsg *link_begin(struct netlink_request *request, u16 type, const char *device)
{
	struct ifinfomsg *header = netlink_begin(request, type, 0, sizeof(*header));

	mnl_attr_put_strz(&request->message, IFLA_IFNAME, device);
	return header;
}

static int note_state(const struct nlmsghdr *message, void *context)
{
	const struct ifinfomsg *header = mnl_nlmsg_get_payload(message);
	const struct attributes link = netlink_parse(message, sizeof(*header));
	const struct attributes xdp = netlink_parse_nested(link.at[IFLA_XDP], 0);
	struct link_state *state = context;

	*state = (struct link_state){
		.index = header->ifi_index,
		.loopback = header->ifi_flags & IFF_LOOPBACK,
		.up = header->ifi_flags & IFF_UP,
		.running = header->ifi_flags & IFF_RUNNING && netlink_number(link.at[IFLA_CARRIER]),
		.mtu = netlink_number(link.at[IFLA_MTU]),
		.least_mtu = netlink_number(link.at[IFLA_MIN_MTU]),
		.most_mtu = netlink_number(link.at[IFLA_MAX_MTU]),
		.xdp_mode = netlink_number(xdp.at[IFLA_XDP_ATTACHED]),
		.xdp_program = netlink_number(xdp.at[IFLA_XDP_PROG_ID]),
	};
	netlink_copy(link.at[IFLA_ADDRESS], state->address, sizeof(state->address));
	return MNL_CB_OK;
}

struct link_state link_state_of(const char *device)
{
	struct netlink_request request;
	struct link_state state = {};

	link_begin(&request, RTM_GETLINK, device);
	netlink_ask(NETLINK_ROUTE, &request, note_state, &state);
	return state;
}

void link_read(struct config *config, enum group_id group)
{
	struct link_state state = link_state_of(config->device);
	struct device_setting *mtu;

	if (!state.index)
		return;
	if (group == GROUP_LINK) {
		config_add(config, group, "link", 0, state.up)->is_switch = true;
		return;
	}
	mtu = config_add(config, group, "mtu", 0, state.mtu);
	mtu->least = count_of(state.least_mtu);
	if (state.most_mtu)
		mtu->most = count_of(state.most_mtu);
}

int link_write(const struct config *config, enum group_id group, char extack[EXTACK_TEXT])
{
	struct netlink_request request;
	struct ifinfomsg *header = link_begin(&request, RTM_SETLINK, config->device);
	const struct device_setting *setting;

	for_each_pending(setting, config, group) {
		if (group == GROUP_MTU) {
			mnl_attr_put_u32(&request.message, IFLA_MTU, setting->wanted);
			continue;
		}
		header->ifi_change = IFF_UP;
		header->ifi_flags = setting->wanted ? IFF_UP : 0;
	}
	return netlink_change(NETLINK_ROUTE, &request, extack);
}

static int check_address(const struct nlmsghdr *message, void *context)
{
	const struct ifaddrmsg *header = mnl_nlmsg_get_payload(message);
	struct link_state *state = context;

	if (header->ifa_index == state->index &&
	    (header->ifa_flags & (IFA_F_TENTATIVE | IFA_F_DADFAILED)) == IFA_F_TENTATIVE)
		state->running = false;
	return MNL_CB_OK;
}

bool link_await(const char *device, int interrupt)
{
	u64 deadline = now_ns() + CARRIER_PATIENCE_NS;
	struct pollfd fd = { interrupt, POLLIN };
	struct link_state state;

	do {
		state = link_state_of(device);
		if (state.running)
			netlink_dump(RTM_GETADDR, sizeof(struct ifaddrmsg), check_address, &state);
	} while (state.up && !state.running && now_ns() < deadline &&
		 !poll_until(&fd, 1, now_ns() + LINK_LOOK_NS));
	return state.running;
}

struct human sysfs_path(int folder, const char *file)
{
	return human_format("/proc/self/fd/%d/%s", folder, file);
}

/* Another namespace can have a device of the same name, and even of the same index. */
static bool is_folder_of(int folder, const struct link_state *state)
{
	u8 address[sizeof(state->address)] = {};
	char line[128], *next = line;
	unsigned int i;

	read_line(sysfs_path(folder, "address").text, line, sizeof(line));
	for (i = 0; *next && i < sizeof(address); i++)
		address[i] = strtoul(next + (*next == ':'), &next, 16);
	return !memcmp(address, state->address, sizeof(address)) &&
	       read_line(sysfs_path(folder, "ifindex").text, line, sizeof(line)) &&
	       strtoul(line, NULL, 10) == state->index;
}

/* It is attached nowhere, so no other process sees it, and it goes with its last descriptor. */
static int open_own_sysfs(void)
{
	int context = syscall(SYS_fsopen, "sysfs", FSOPEN_CLOEXEC), root = -1;

	if (context < 0)
		return -1;
	if (!syscall(SYS_fsconfig, context, FSCONFIG_CMD_CREATE, NULL, NULL, 0))
		root = syscall(SYS_fsmount, context, FSMOUNT_CLOEXEC, 0);
	close(context);
	return root;
}

int sysfs_open_device(const char *device)
{
	struct human path = human_format("/sys/class/net/%s", device);
	struct link_state state = link_state_of(device);
	int folder, root;

	if (!state.index || state.loopback)
		return -1;
	folder = open(path.text, O_PATH | O_CLOEXEC);
	if (folder >= 0 && is_folder_of(folder, &state))
		return folder;
	if (folder >= 0)
		close(folder);
	root = open_own_sysfs();
	if (root < 0)
		return -1;
	folder = openat(root, path.text + strlen("/sys/"), O_PATH | O_CLOEXEC);
	close(root);
	return folder;
}
