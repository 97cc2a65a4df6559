// SPDX-License-Identifier: GPL-2.0
#include "netlink.h"
#include "os.h"

/* The kernel puts no more than this into one part of a dump. */
#define ANSWER_ROOM 32768

void *netlink_begin(struct netlink_request *request, uint16_t type, uint16_t flags,
		    size_t header_size)
{
	struct nlmsghdr *message = mnl_nlmsg_put_header(memset(request, 0, sizeof(*request)));

	message->nlmsg_type = type;
	/* A dump has an end of its own; anything else ends with the acknowledgment. */
	message->nlmsg_flags = NLM_F_REQUEST | flags | (flags == NLM_F_DUMP ? 0 : NLM_F_ACK);
	return mnl_nlmsg_put_extra_header(message, header_size);
}

/* An acknowledgment comes by itself, and without a copy of the request. */
static void note_extack(const struct nlmsghdr *message, char *extack)
{
	if (extack && message->nlmsg_type == NLMSG_ERROR && message->nlmsg_flags & NLM_F_ACK_TLVS)
		strscpy(extack,
			netlink_text(netlink_parse(message, sizeof(struct nlmsgerr))
					     .at[NLMSGERR_ATTR_MSG]),
			EXTACK_TEXT);
}

static int exchange(int bus, struct netlink_request *request, mnl_cb_t visit, void *context,
		    char *extack)
{
	struct mnl_socket *netlink = mnl_socket_open2(bus, SOCK_CLOEXEC);
	char answer[ANSWER_ROOM] __aligned(sizeof(long));
	int result, on = 1;

	if (!netlink)
		return -errno;
	if (extack) {
		mnl_socket_setsockopt(netlink, NETLINK_CAP_ACK, &on, sizeof(on));
		mnl_socket_setsockopt(netlink, NETLINK_EXT_ACK, &on, sizeof(on));
	}
	result = mnl_socket_sendto(netlink, request, request->message.nlmsg_len);
	while (result > 0) {
		result = mnl_socket_recvfrom(netlink, answer, sizeof(answer));
		if (result <= 0)
			break;
		note_extack((void *)answer, extack);
		result = mnl_cb_run(answer, result, 0, 0, visit, context);
	}
	result = or_errno(result);
	mnl_socket_close(netlink);
	return result;
}

int netlink_ask(int bus, struct netlink_request *request, mnl_cb_t visit, void *context)
{
	return exchange(bus, request, visit, context, NULL);
}

int netlink_change(int bus, struct netlink_request *request, char extack[EXTACK_TEXT])
{
	*extack = '\0';
	return exchange(bus, request, NULL, NULL, extack);
}

static int note_family(const struct nlmsghdr *message, void *id)
{
	netlink_copy(netlink_parse(message, GENL_HDRLEN).at[CTRL_ATTR_FAMILY_ID], id, sizeof(u16));
	return MNL_CB_OK;
}

int netlink_begin_generic(struct netlink_request *request, const char *family, uint8_t command,
			  uint16_t flags)
{
	struct genlmsghdr *header = netlink_begin(request, GENL_ID_CTRL, 0, GENL_HDRLEN);
	u16 id = 0;
	int err;

	header->cmd = CTRL_CMD_GETFAMILY;
	mnl_attr_put_strz(&request->message, CTRL_ATTR_FAMILY_NAME, family);
	err = netlink_ask(NETLINK_GENERIC, request, note_family, &id);
	header = netlink_begin(request, id, flags, GENL_HDRLEN);
	*header = (struct genlmsghdr){ command, .version = 1 };
	return err;
}

int netlink_dump(uint16_t type, size_t header_size, mnl_cb_t visit, void *context)
{
	struct netlink_request request;

	netlink_begin(&request, type, NLM_F_DUMP, header_size);
	return netlink_ask(NETLINK_ROUTE, &request, visit, context);
}

/* The first of a type counts: a qdisc's second TCA_STATS_PKT64 is its hardware's. */
static int note_attribute(const struct nlattr *attribute, void *context)
{
	u16 type = mnl_attr_get_type(attribute);
	struct attributes *found = context;

	if (type < ARRAY_SIZE(found->at) && !found->at[type])
		found->at[type] = attribute;
	return MNL_CB_OK;
}

struct attributes netlink_parse(const struct nlmsghdr *message, size_t header_size)
{
	struct attributes found = {};

	mnl_attr_parse(message, header_size, note_attribute, &found);
	return found;
}

struct attributes netlink_parse_nested(const struct nlattr *nest, size_t header_size)
{
	size_t skipped = MNL_ALIGN(header_size);
	struct attributes found = {};

	if (nest && mnl_attr_get_payload_len(nest) > skipped)
		mnl_attr_parse_payload(mnl_attr_get_payload(nest) + skipped,
				       mnl_attr_get_payload_len(nest) - skipped, note_attribute,
				       &found);
	return found;
}

void netlink_copy(const struct nlattr *attribute, void *to, size_t size)
{
	memset(to, 0, size);
	if (attribute)
		memcpy(to, mnl_attr_get_payload(attribute),
		       min_t(size_t, size, mnl_attr_get_payload_len(attribute)));
}

uint64_t netlink_number(const struct nlattr *attribute)
{
	switch (attribute ? mnl_attr_get_payload_len(attribute) : 0) {
	case sizeof(u8):
		return mnl_attr_get_u8(attribute);
	case sizeof(u32):
		return mnl_attr_get_u32(attribute);
	case sizeof(u64):
		return mnl_attr_get_u64(attribute);
	default:
		return 0;
	}
}

const char *netlink_text(const struct nlattr *attribute)
{
	if (!attribute || mnl_attr_validate(attribute, MNL_TYPE_NUL_STRING))
		return "";
	return mnl_attr_get_str(attribute);
}
