// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <signal.h>
#include <sys/wait.h>

#include "model/json.h"
#include "peer.h"

/* Time for a password to be typed */
#define LOGIN_PATIENCE_NS (120ULL * NSEC_PER_SEC)
#define EXIT_PATIENCE_NS (3ULL * NSEC_PER_SEC)
#define RESTORE_PATIENCE_NS (60ULL * NSEC_PER_SEC)
/* It fits the 576 bytes that every IPv4 host must take. */
#define SMALL_MSS 536

static const char *after_prefix(const char *name, const char *prefix)
{
	return name && !strncmp(name, prefix, strlen(prefix)) ? name + strlen(prefix) : NULL;
}

bool peer_is_started(const char *name)
{
	return after_prefix(name, "ssh:") || after_prefix(name, "netns:");
}

int peer_fail(struct peer *peer, const struct sgen_error *cause, struct sgen_error *error)
{
	struct sgen_error copy = *cause;

	peer->lost = true;
	if (!peer->name || copy.code == -EINTR)
		return sgen_fail(error, copy.code, "%s", copy.text);
	return sgen_fail(error, copy.code, "%.64s: %s", peer->name, copy.text);
}

int peer_fail_for(struct peer *peer, const json_t *message, struct sgen_error *error)
{
	struct sgen_error cause;

	if (is_message(message, "error"))
		sgen_fail(&cause,
			  json_is_true(json_object_get(message, "cannot_run")) ? -EOPNOTSUPP : -EIO,
			  "%s", word(message, "message"));
	else
		sgen_fail(&cause, -EPROTO, "the control message '%.40s' is out of place",
			  word(message, "type"));
	return peer_fail(peer, &cause, error);
}

/* It ends when its channel does, so it has no use for the terminal's Ctrl-C. */
static void become_agent(const char *netns)
{
	struct sgen_error error;
	struct channel channel;
	char path[PATH_MAX];
	int fd;

	setpgid(0, 0);
	channel_init(&channel, STDIN_FILENO, STDOUT_FILENO, REQUEST_LIMIT, SGEN_NEVER);
	if (netns) {
		scnprintf(path, sizeof(path), *netns == '/' ? "%s" : "/run/netns/%s", netns);
		fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
		if (fd < 0 || setns(fd, CLONE_NEWNET)) {
			sgen_fail(&error, errno == EPERM ? -EOPNOTSUPP : -errno,
				  "cannot enter the namespace %.100s: %s", path, strerror(errno));
			agent_refuse(&channel, &error);
			_exit(EXIT_FAILED);
		}
		close(fd);
		unsetenv("SSH_CONNECTION");
	}
	_exit(agent_serve(&channel, NULL, &error) < 0);
}

static void become_ssh(const char *host, const struct peer_options *options)
{
	sigset_t none;

	/* The runner needs it after Ctrl-C, to fetch what was measured. */
	signal(SIGINT, SIG_IGN);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	execlp("ssh", "ssh", "-T",
	       options->family == AF_INET ? "-4" :
	       options->family		  ? "-6" :
					    "-T",
	       "--", host,
	       options->deployment.program ? deploy_command(&options->deployment).text :
					     options->program,
	       "agent", NULL);
	warn("cannot run ssh: %s", strerror(errno));
	_exit(EXIT_CANNOT_RUN);
}

static int spawn(struct peer *peer, const struct peer_options *options, struct sgen_error *error)
{
	const char *host = after_prefix(peer->name, "ssh:");
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return sgen_fail_errno(error, -errno, "cannot start an agent");
	fflush(stdout);
	peer->child = fork();
	if (!peer->child) {
		dup2(ends[1], STDIN_FILENO);
		dup2(ends[1], STDOUT_FILENO);
		close_inherited();
		if (host)
			become_ssh(host, options);
		become_agent(after_prefix(peer->name, "netns:"));
	}
	if (peer->child < 0)
		sgen_fail_errno(error, -errno, "cannot start an agent");
	close(ends[1]);
	channel_init(&peer->channel, ends[0], ends[0], ANSWER_LIMIT,
		     host ? LOGIN_PATIENCE_NS : options->silence_ns);
	peer->channel.skips_chatter = host;
	if (peer->child < 0)
		return error->code;
	peer->deployed = host && options->deployment.program;
	if (peer->deployed && deploy_send(&options->deployment, ends[0], LOGIN_PATIENCE_NS, error))
		return peer_fail(peer, error, error);
	/* The copy may have taken long. */
	peer->channel.heard_ns = now_ns();
	return 0;
}

/* From the data's address and device, since the server sends only back to those */
static int call(struct peer *peer, const struct peer_options *options, struct sgen_error *error)
{
	struct sgen_settings control;
	struct sgen_error cause = {};
	struct addresses addresses;
	struct sockets sockets;

	sgen_settings_init(&control);
	control.nodelay = 1;
	if (options->mtu_may_shrink)
		control.mss = SMALL_MSS;
	control.idle_timeout = min(control.idle_timeout, options->silence_ns);
	control.bind = options->settings->bind;
	control.bind.port = 0;
	control.mark = options->settings->mark;
	strscpy(control.device, options->settings->device, sizeof(control.device));
	if (resolve(peer->name, options->family, options->port, CONTROL_PORT, &addresses, error))
		return error->code;
	if (dial_any(&control, &addresses, &sockets, &cause) == -ECONNREFUSED)
		return sgen_fail(error, cause.code,
				 "%s; start 'sockgen serve' there, or name the peer as ssh:HOST",
				 cause.text);
	if (cause.code)
		return sgen_fail(error, cause.code, "%s", cause.text);
	channel_init(&peer->channel, sockets.fds[0], sockets.fds[0], ANSWER_LIMIT,
		     options->silence_ns);
	free(sockets.fds);
	peer->address = control.connect;
	return 0;
}

json_t *peer_expect(struct peer *peer, const char *type, u64 patience_ns, struct sgen_error *error)
{
	struct channel *channel = &peer->channel;
	json_t *message;

	if (channel_wait(channel, -1, now_ns() + patience_ns, error) < 0) {
		if (error->code == -EPIPE && channel->skips_chatter && peer->deployed)
			sgen_fail(error, -EPIPE,
				  "ssh failed, or the deployed program did not run: it must be static and for that CPU, and TMPDIR there must not be noexec");
		else if (error->code == -EPIPE && channel->skips_chatter)
			sgen_fail(error, -EPIPE,
				  "ssh failed, or sockgen is not installed there; see --deploy and --peer-program");
		peer_fail(peer, error, error);
		return NULL;
	}
	message = channel_take(channel);
	if (is_message(message, type))
		return message;
	peer_fail_for(peer, message, error);
	json_decref(message);
	return NULL;
}

static int find_data_address(struct peer *peer, const json_t *offered,
			     const struct peer_options *options, struct sgen_error *error)
{
	struct sgen_error unsuited;
	struct addresses found;
	size_t i;

	if (options->to) {
		if (resolve(options->to, options->family, -1, 0, &found, error))
			return error->code;
		peer->address = found.list[0];
		return 0;
	}
	for (i = 0; i < json_array_size(offered); i++) {
		if (!resolve(json_string_value(json_array_get(offered, i)) ?: "", options->family,
			     -1, 0, &found, &unsuited)) {
			peer->address = found.list[0];
			return 0;
		}
	}
	return sgen_fail(error, -EADDRNOTAVAIL,
			 "%.64s has no address that data could go to; give one with --to",
			 peer->name);
}

int peer_open(struct peer *peer, const char *name, const struct peer_options *options,
	      struct sgen_error *error)
{
	char proof[PROOF_TEXT] = "";
	struct sgen_error unheeded;
	json_t *message;
	int err;

	*peer = (struct peer){ .name = name };
	err = name && !peer_is_started(name) ? call(peer, options, error) :
					       spawn(peer, options, error);
	message = err ? NULL : peer_expect(peer, "hello", peer->channel.silence_ns, error);
	if (!message)
		return error->code;
	peer->channel.silence_ns = options->silence_ns;
	if (options->key.present && has(message, "nonce"))
		key_prove(&options->key, word(message, "nonce"), proof);
	json_decref(message);

	/* If this fails, what the peer said last explains it better. */
	channel_send(&peer->channel,
		     json_pack("{s:s, s:i, s:s*, s:o*}", "type", "hello", "protocol",
			       CONTROL_PROTOCOL, "proof", *proof ? proof : NULL, "silence_ns",
			       options->interrupts_link ? json_integer(options->silence_ns) : NULL),
		     &unheeded);
	message = peer_expect(peer, "welcome", options->silence_ns, error);
	if (!message)
		return error->code;
	/* It must not give up while the runner logs in elsewhere, or writes a large result. */
	channel_begin_pings(&peer->channel, SGEN_NEVER);
	peer->knows_began = json_is_true(json_object_get(message, "began"));
	peer->knows_unique = json_is_true(json_object_get(message, "unique"));
	peer->knows_sizes = json_is_true(json_object_get(message, "sizes"));
	strscpy(peer->machine, word(message, "machine"), sizeof(peer->machine));
	if (peer_is_started(name) && !options->takes_no_data)
		err = find_data_address(peer, json_object_get(message, "addresses"), options,
					error);
	json_decref(message);
	return err;
}

void peer_close(struct peer *peer)
{
	u64 deadline = now_ns() + (peer->changes_devices ? RESTORE_PATIENCE_NS : EXIT_PATIENCE_NS);

	channel_close(&peer->channel);
	while (peer->child > 0 && !waitpid(peer->child, NULL, WNOHANG)) {
		if (now_ns() >= deadline) {
			kill(peer->child, SIGKILL);
			return;
		}
		poll_until(NULL, 0, now_ns() + 2 * NSEC_PER_MSEC);
	}
}
