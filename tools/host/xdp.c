// SPDX-License-Identifier: GPL-2.0
/* Tells which XDP program a device has, and attaches one that passes every packet */
#include <linux/bpf.h>
#include <sys/syscall.h>

#include "config.h"
#include "devices.h"
#include "lib/os.h"
#include "link.h"

#define OWN_PROGRAM "sockgen_pass"

static int call_bpf(enum bpf_cmd command, union bpf_attr *attr)
{
	return or_errno(syscall(SYS_bpf, command, attr, sizeof(*attr)));
}

/* Returns a descriptor or a negative errno.  The kernel wants the rest of each union zeroed. */
static int open_program(u32 id, struct bpf_prog_info *info)
{
	union bpf_attr attr;
	int fd;

	memset(info, 0, sizeof(*info));
	memset(&attr, 0, sizeof(attr));
	attr.prog_id = id;
	fd = id ? call_bpf(BPF_PROG_GET_FD_BY_ID, &attr) : -ENOENT;
	if (fd < 0)
		return fd;
	attr.info.bpf_fd = fd;
	attr.info.info_len = sizeof(*info);
	attr.info.info = (uintptr_t)info;
	call_bpf(BPF_OBJ_GET_INFO_BY_FD, &attr);
	return fd;
}

static bool describe_program(u32 id, struct bpf_prog_info *info)
{
	int fd = open_program(id, info);

	if (fd >= 0)
		close(fd);
	return fd >= 0;
}

static int load_own_program(void)
{
	static const struct bpf_insn program[] = {
		{ BPF_ALU64 | BPF_MOV | BPF_K, .dst_reg = BPF_REG_0, .imm = XDP_PASS },
		{ BPF_JMP | BPF_EXIT },
	};
	static const char license[] = "GPL";
	union bpf_attr attr;

	memset(&attr, 0, sizeof(attr));
	attr.prog_type = BPF_PROG_TYPE_XDP;
	attr.insns = (uintptr_t)program;
	attr.insn_cnt = ARRAY_SIZE(program);
	attr.license = (uintptr_t)license;
	/* Without this, drivers refuse it at a large MTU. */
	attr.prog_flags = BPF_F_XDP_HAS_FRAGS;
	strscpy(attr.prog_name, OWN_PROGRAM, sizeof(attr.prog_name));
	return call_bpf(BPF_PROG_LOAD, &attr);
}

void xdp_read(struct config *config, enum group_id group)
{
	struct link_state state = link_state_of(config->device);
	struct device_setting *setting = config_add(config, group, "xdp", 0, !!state.xdp_mode);
	struct bpf_prog_info info;

	describe_program(state.xdp_program, &info);
	setting->is_switch = true;
	setting->fixed = state.xdp_mode && strcmp(info.name, OWN_PROGRAM);
}

/* The kernel replaces only the program that is expected, so nobody else's is ever lost. */
int xdp_write(const struct config *config, enum group_id group, char extack[EXTACK_TEXT])
{
	const struct device_setting *setting;
	struct netlink_request request;
	struct bpf_prog_info info;
	struct nlattr *xdp;
	bool attach = false;
	int fd, err;

	for_each_pending(setting, config, group)
		attach = setting->wanted;
	fd = attach ? load_own_program() :
		      open_program(link_state_of(config->device).xdp_program, &info);
	if (fd < 0)
		return fd;
	link_begin(&request, RTM_SETLINK, config->device);
	xdp = mnl_attr_nest_start(&request.message, IFLA_XDP);
	mnl_attr_put_u32(&request.message, IFLA_XDP_FD, attach ? fd : -1);
	mnl_attr_put_u32(&request.message, IFLA_XDP_EXPECTED_FD, attach ? -1 : fd);
	mnl_attr_put_u32(&request.message, IFLA_XDP_FLAGS, XDP_FLAGS_DRV_MODE | XDP_FLAGS_REPLACE);
	mnl_attr_nest_end(&request.message, xdp);
	err = attach || !strcmp(info.name, OWN_PROGRAM) ?
		      netlink_change(NETLINK_ROUTE, &request, extack) :
		      -EBUSY;
	close(fd);
	return err;
}

void add_xdp(struct device *device)
{
	static const char *const modes[] = {
		[XDP_ATTACHED_NONE] = "off",	  [XDP_ATTACHED_DRV] = "native",
		[XDP_ATTACHED_SKB] = "generic",	  [XDP_ATTACHED_HW] = "offloaded",
		[XDP_ATTACHED_MULTI] = "several",
	};
	struct link_state state = link_state_of(text_of(device->name));
	struct bpf_prog_info info;
	struct human program;
	__be64 tag;

	if (state.index && state.xdp_mode < ARRAY_SIZE(modes))
		device->xdp = text_new(modes[state.xdp_mode]);
	if (!describe_program(state.xdp_program, &info))
		return;
	/* Unlike its number, the tag stays the same when a program is loaded again. */
	memcpy(&tag, info.tag, sizeof(tag));
	program = human_format("%s %016llx", info.name, (u64)be64_to_cpu(tag));
	device->xdp_program = text_mended(program.text);
}
