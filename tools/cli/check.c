// SPDX-License-Identifier: GPL-2.0
/* The mistakes in a command line that show without a peer */
#include <math.h>

#include "agent/meter.h"
#include "core/plan.h"
#include "host/loop.h"
#include "output/result.h"
#include "plan.h"

void default_duration(struct options *options, u64 duration_ns)
{
	struct sgen_settings *settings = &options->test.settings;

	if (settings->duration == SGEN_AUTO && settings->bytes == SGEN_NEVER &&
	    settings->count == SGEN_NEVER)
		settings->duration = duration_ns;
}

int check_peer_flags(const struct options *options, struct sgen_error *error)
{
	const struct test_options *test = &options->test;
	bool started = options->loop ||
		       (options->operand_count == 1 && peer_is_started(options->operands[0]));
	struct loop_names names;

	if (options->loop && loop_parse(options->loop, &names, error))
		return error->code;
	if (options->loop && (options->operand_count || options->to))
		return sgen_fail(error, -EINVAL,
				 "--loop is both ends, so takes no peer and no --to");
	if (!options->loop && options->operand_count != 1)
		return sgen_fail(error, -EINVAL,
				 "name one peer: HOST[:PORT], ssh:HOST or netns:NAME; or set NETIF and REMOTE_*");
	if (test->reverse && test->bidir)
		return sgen_fail(error, -EINVAL, "-R and --bidir exclude each other");
	if (options->to && !started)
		return sgen_fail(error, -EINVAL,
				 "--to is for ssh: and netns: peers; a server takes data where it is called");
	if (options->deploy && !started && !*options->observers)
		return sgen_fail(error, -EINVAL, "--deploy logs in, so name the peer as ssh:HOST");
	if (options->port >= 0 && started)
		return sgen_fail(error, -EINVAL,
				 "-p is a server's control port; for this peer, see --data-ports");
	return 0;
}

/* Where the data may go.  If only the peer can tell, @found has a count of 0. */
static int locate(struct options *options, struct addresses *found, struct sgen_error *error)
{
	const char *host = options->operands[0];

	if (options_resolve_bind(options, error))
		return error->code;
	*found = (struct addresses){ .list[0].family = SGEN_FAMILY_IPV6 };
	if (options->family == AF_INET)
		found->list[0].family = SGEN_FAMILY_IPV4;
	if (options->loop || peer_is_started(host))
		host = options->to;
	if (host && resolve(host, options->family, options->port, CONTROL_PORT, found, error))
		return error->code;
	if (host && address_is_wildcard(&found->list[0]))
		return sgen_fail(error, -EINVAL, "'%.48s' names no host", host);
	return 0;
}

static int check_search(const struct options *options, struct sgen_error *error)
{
	const struct sgen_settings *settings = &options->test.settings;

	if (sgen_protocol_of(settings)->reliable || sgen_is_rr(settings))
		return sgen_fail(error, -EINVAL,
				 "--lossless is for a stream of datagrams: add -u, and leave out --rr");
	if (settings->bytes != SGEN_NEVER || settings->count != SGEN_NEVER)
		return sgen_fail(error, -EINVAL,
				 "--lossless times its trials with -t, so takes no -n or -k");
	return 0;
}

static int check_flow(const struct flow *flow, const struct addresses *found, bool ipv6,
		      struct sgen_error *error)
{
	struct sgen_settings trial = flow->settings;

	trial.connect = found->list[0];
	/* What a datapath allows depends on the role, so each end's is checked by itself. */
	trial.datapath = SGEN_DATAPATH_SOCKET;
	if (trial.checksum == SGEN_CHECKSUM_BAD)
		trial.checksum = SGEN_CHECKSUM_NORMAL;
	/* The runner has yet to choose a payload that suits them. */
	if (trial.sizes.count && !flow->payload_given)
		trial.verify = false;
	return fit_frame_size(flow->frame_size, &trial, ipv6, error) ?:
		       sgen_settings_check(&trial, false, error);
}

static int check_point(const struct options *options, const struct addresses *found,
		       struct sgen_error *error)
{
	const struct test test = test_of(options);
	bool matrix = options->command->kind & FOR_MATRIX;
	bool ipv6 = options->family == AF_INET6 ||
		    (found->count == 1 && found->list[0].family == SGEN_FAMILY_IPV6);
	struct sgen_settings trial = test.flows->settings;
	struct sgen_error cause;

	if (check_load(options, error))
		return error->code;
	if (!isnan(options->thresholds.max_p99_ns) && !sgen_role_of(&trial)->measures_latency)
		return sgen_fail(error, -EINVAL, "--max-p99 needs --rr");
	if (!isnan(options->thresholds.min_connections) && !trial.reconnect)
		return sgen_fail(error, -EINVAL, "--min-connections needs --crr");
	if (trial.reconnect && (options->test.reverse || options->test.bidir))
		return sgen_fail(error, -EINVAL,
				 "the local host makes the connections, so reconnect does not go with -R or --bidir");
	if (runs_until_stopped(&trial) &&
	    (*options->sweeps || options->lossless || (matrix && !options->at_once)))
		return sgen_fail(error, -EINVAL,
				 "a test without a limit never gets to the next; give it a duration");
	if (*test.device_settings[FAR] && !options->loop && !peer_is_started(options->operands[0]))
		return sgen_fail(error, -EINVAL,
				 "--peer-set is for ssh:, netns: and --loop peers; a server changes no device");
	if (options->lossless && check_search(options, error))
		return error->code;
	if (check_flow(test.flows, found, ipv6, error))
		return error->code;
	if (test.load_lead_ns && check_flow(&test.flows[1], found, ipv6, &cause))
		return sgen_fail(error, cause.code, "load: %s", cause.text);
	if (check_datapath(&test, NEAR, error) || check_datapath(&test, FAR, error) ||
	    sgen_setting_parse(&trial, SGEN_SETTING_cpus, test.peer_cpus ?: "", error) ||
	    sgen_setting_parse(&trial, SGEN_SETTING_device, test.peer_device ?: "", error))
		return error->code;
	if (*trial.file && !options->test.reverse && !matrix && access(trial.file, R_OK))
		return sgen_file_failed(trial.file, -errno, error);
	return 0;
}

int check_sweep(struct sweep *sweep, struct sgen_error *error)
{
	bool lossy = false;
	struct sgen_error cause;
	struct addresses found;
	size_t i;

	for (i = 0; i < sweep->count; i++) {
		struct options *options = &sweep->points[i].options;

		if ((!i || options->bind) && locate(options, &found, error))
			return error->code;
		if (check_point(options, &found, &cause))
			return sgen_fail(error, cause.code, "%s%s",
					 point_prefix(&sweep->points[i].values).text, cause.text);
		lossy |= !sgen_protocol_table[test_of(options).flows->settings.protocol].reliable ||
			 options->test.settings.reconnect;
	}
	if (!isnan(sweep->points->options.thresholds.max_loss_percent) && !lossy)
		return sgen_fail(error, -EINVAL,
				 "--max-loss is for udp, dccp and --crr; %s loses nothing",
				 sgen_protocol_name(sweep->points->options.test.settings.protocol));
	return 0;
}
