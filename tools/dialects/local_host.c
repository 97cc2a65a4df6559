// SPDX-License-Identifier: GPL-2.0
/* From a dialect's command line to sockets and an engine */
#include <getopt.h>

#include "core/plan.h"
#include "dialect.h"

int local_host_connect(const struct local_host *local, const char *host, u16 usual_port,
		       struct sgen_settings *settings, struct sockets *sockets,
		       struct sgen_error *error)
{
	int family = local->family;
	struct addresses found;

	if (local->bind) {
		if (resolve(local->bind, family, -1, 0, &found, error))
			return error->code;
		settings->bind = found.list[0];
		if (settings->bind.family != SGEN_FAMILY_ANY)
			family = sgen_address_domain(&settings->bind);
	}
	if (resolve(host, family, local->port, usual_port, &found, error))
		return error->code;
	settings->connect = found.list[0];
	if (settings->connect.family == SGEN_FAMILY_ANY)
		return sgen_fail(error, -EINVAL, "'%.48s' is not a host", host);
	return sgen_settings_check(settings, false, error) ?:
		       dial_any(settings, &found, sockets, error);
}

int local_host_place(const struct local_host *local, u16 usual_port, struct sgen_settings *settings,
		     struct sgen_error *error)
{
	struct addresses found;

	if (resolve(local->bind ?: "", local->family, local->port, usual_port, &found, error))
		return error->code;
	settings->listen = found.list[0];
	return 0;
}

int local_host_check(const struct local_host *local, struct sgen_error *error)
{
	struct sgen_error note;

	if (!engine_choose(local->engine, &local->settings, &note, error))
		return error->code;
	/* Scripts parse these tools' standard error, so only a person is told. */
	if (note.code && isatty(STDERR_FILENO))
		warn("%s", note.text);
	return 0;
}

int local_host_check_unguarded(const struct local_host *local, struct sgen_error *error)
{
	if (!local->guard_option)
		return 0;
	return sgen_fail(error, -EINVAL, "%.40s is for the servers of nttcp, lmbench and iperf3",
			 local->guard_option);
}

int local_host_start(const struct local_host *local, struct meter *meter,
		     const struct sgen_settings *settings, struct sockets *sockets,
		     struct sgen_error *error)
{
	const struct engine_ops *engine;
	struct sgen_error note;

	engine = engine_choose(sockets->payload_source ? ENGINE_PLAIN : local->engine, settings,
			       &note, error);
	if (engine)
		return meter_start(meter, engine, settings, sockets, 0, error);
	sockets_close(sockets);
	return error->code;
}

int local_host_start_shared(const struct local_host *local, struct meter *meter,
			    const struct sgen_settings *settings, const struct sockets *sockets,
			    struct sgen_error *error)
{
	struct sockets copy;
	int err = sockets_share(sockets, &copy);

	if (err)
		return sgen_fail_errno(error, err, "cannot duplicate the sockets");
	copy.payload_source = sockets->payload_source;
	return local_host_start(local, meter, settings, &copy, error);
}

int local_host_run(const struct local_host *local, struct meter *meter,
		   const struct sgen_settings *settings, struct sockets *sockets,
		   struct sgen_error *error)
{
	if (local_host_start(local, meter, settings, sockets, error))
		return error->code;
	return flow_follow(meter, error);
}

int local_host_complain(const struct local_host *local, const struct sgen_error *error)
{
	fflush(stdout);
	fprintf(stderr, "%s: %s\n", local->name, error->text);
	return EXIT_FAILED;
}

int flag_number(const char *flag, const char *text, enum sgen_unit unit, u64 least, u64 most,
		u64 *value, struct sgen_error *error)
{
	char low[SGEN_QUANTITY_TEXT], high[SGEN_QUANTITY_TEXT];
	struct sgen_error cause;

	if (sgen_quantity_parse(unit, text, value, &cause))
		return sgen_fail(error, cause.code, "%s: %s", flag, cause.text);
	if (*value < least || *value > most)
		return sgen_fail(error, -ERANGE, "%s: '%.40s' is outside the range %s to %s", flag,
				 text, sgen_quantity_format(unit, least, low),
				 sgen_quantity_format(unit, most, high));
	return 0;
}

int flag_port(struct local_host *local, const char *text, struct sgen_error *error)
{
	u64 port;

	if (flag_number("-p", text, SGEN_UNIT_NUMBER, 0, U16_MAX, &port, error))
		return error->code;
	local->port = port;
	return 0;
}

int flag_next(int argc, char **argv, const char *letters)
{
	static const struct option none[] = { {} };

	return getopt_long(argc, argv, letters, none, NULL);
}

int flag_refuse(int key, char **argv, struct sgen_error *error)
{
	char letter[] = { '-', optopt, '\0' };
	const char *word = argv[optind - 1];

	if (optopt > 0 && optopt <= U8_MAX && optopt != '-' && strncmp(word, "--", 2))
		word = letter;
	return sgen_fail(error, -EINVAL, "%.40s %s", word,
			 key == ':' ? "needs a value" : "is not supported; see --help");
}
