// SPDX-License-Identifier: GPL-2.0
#include "core/header.h"
#include "core/plan.h"
#include "test.h"

static void make_responder(struct sgen_settings *settings)
{
	static const enum sgen_setting_id initiators_own[] = {
		SGEN_SETTING_duration, SGEN_SETTING_bytes, SGEN_SETTING_count,
		SGEN_SETTING_rate,     SGEN_SETTING_file,
	};
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(initiators_own); i++)
		sgen_setting_reset(settings, initiators_own[i]);
	settings->role = sgen_role_of(settings)->peer;
	if (!sgen_role_of(settings)->sends) {
		if (!sgen_counts_by_size(settings))
			sgen_setting_reset(settings, SGEN_SETTING_size);
		sgen_setting_reset(settings, SGEN_SETTING_frags);
		sgen_setting_reset(settings, SGEN_SETTING_congestion);
		sgen_setting_reset(settings, SGEN_SETTING_copybreak);
	}
}

struct sgen_settings flow_settings_at(const struct test *test, const struct flow *flow,
				      enum end end)
{
	struct sgen_settings settings = flow->settings;
	const struct flow *earlier;

	if (flow->initiator != end)
		make_responder(&settings);
	if (end == FAR)
		settings.datapath = flow->peer_datapath;
	if (settings.role != SGEN_SEND || settings.datapath != SGEN_DATAPATH_DRIVER)
		sgen_setting_reset(&settings, SGEN_SETTING_batch);
	for (earlier = test->flows; flow->settings.bind.port && earlier < flow; earlier++)
		settings.bind.port += earlier->settings.streams;
	return settings;
}

double test_expected_ns(const struct test *test)
{
	const struct flow *flow;
	double longest_ns = 0;

	for_each_flow(flow, test)
		longest_ns = max(longest_ns, expected_ns(&flow->settings));
	return test->warm_up_ns + longest_ns;
}

int check_datapath(const struct test *test, enum end end, struct sgen_error *error)
{
	struct sgen_settings settings;
	const struct flow *flow;
	unsigned int id;

	for_each_flow(flow, test) {
		settings = flow_settings_at(test, flow, end);
		/* As the engine will get them, with the sockets already made */
		for (id = 0; id < SGEN_SETTINGS; id++)
			if (sgen_setting_makes_sockets(id))
				sgen_setting_reset(&settings, id);
		/* The runner has yet to choose a payload that suits it. */
		settings.verify &= flow->payload_given;
		if ((settings.datapath != SGEN_DATAPATH_SOCKET || settings.checksum) &&
		    sgen_settings_check(&settings, true, error))
			return error->code;
	}
	return 0;
}

int fit_frame_size(u64 frame_size, struct sgen_settings *settings, bool ipv6,
		   struct sgen_error *error)
{
	u32 overhead = ETHERNET_OVERHEAD + (ipv6 ? 40 : 20) + sizeof(struct udphdr);
	u32 least = overhead + max_t(u32, sgen_header_table[settings->header].len, 1);

	if (!frame_size)
		return 0;
	if (settings->protocol != SGEN_UDP)
		return sgen_fail(error, -EINVAL,
				 "--frame-size is for udp, whose headers have one length; add -u");
	if (frame_size < least)
		return sgen_fail(error, -ERANGE,
				 "frame-size: %llu is below %u, the least that holds the headers over %s",
				 frame_size, least, ipv6 ? "IPv6" : "IPv4");
	settings->size = frame_size - overhead;
	return 0;
}
