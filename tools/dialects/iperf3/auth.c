// SPDX-License-Identifier: GPL-2.0
/*
 * iperf3's login: a name, a password and the time, encrypted with the server's RSA key.
 * The openssl program does that, so that only those who log in need it.
 */
#include <fcntl.h>
#include <sodium.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "iperf3.h"
#include "lib/file.h"

/* Enough for a key of 16,384 bits */
#define MESSAGE_MAX 2048
#define USERS_FILE_MAX SZ_16M
#define BASE64 sodium_base64_VARIANT_ORIGINAL

struct message {
	char data[MESSAGE_MAX + 1];
	size_t len;
};

/* Turns @message into its cipher text, or back. */
static int rsa(const struct iperf3_options *options, bool encrypt, struct message *message,
	       struct sgen_error *error)
{
	const char *const arguments[] = {
		"openssl",
		"pkeyutl",
		encrypt ? "-encrypt" : "-decrypt",
		"-inkey",
		options->key_file,
		"-passin",
		"pass:",
		"-pkeyopt",
		options->pkcs1 ? "rsa_padding_mode:pkcs1" : "rsa_padding_mode:oaep",
		options->host ? "-pubin" : NULL,
		NULL,
	};
	int in = memfd_create("in", MFD_CLOEXEC), out = memfd_create("out", MFD_CLOEXEC);
	int err = min(or_errno(write(in, message->data, message->len)), 0), status = -1;
	posix_spawn_file_actions_t actions;
	pid_t child;

	lseek(in, 0, SEEK_SET);
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, in, STDIN_FILENO);
	posix_spawn_file_actions_adddup2(&actions, out, STDOUT_FILENO);
	posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
	err = err ?: -posix_spawnp(&child, "openssl", &actions, NULL, (char **)arguments, environ);
	posix_spawn_file_actions_destroy(&actions);
	if (!err)
		waitpid(child, &status, 0);
	lseek(out, 0, SEEK_SET);
	message->len = max(or_errno(read(out, message->data, MESSAGE_MAX)), 0);
	message->data[message->len] = '\0';
	close(in);
	close(out);
	if (err)
		return sgen_fail_errno(error, err, "authentication needs the openssl program");
	if (status)
		return sgen_fail(error, -EINVAL, "'%.100s' is no %s RSA key in PEM format%s",
				 options->key_file,
				 options->host ? "public" : "unencrypted private",
				 options->host ? ", or the login is too long for it" : "");
	return 0;
}

static char *read_users(const char *path, struct sgen_error *error)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	char *users = NULL;
	size_t len;

	if (fd >= 0)
		users = file_read(fd, USERS_FILE_MAX, &len);
	if (!users)
		sgen_fail_errno(error, -errno, "cannot read the users in '%.100s'", path);
	close(fd);
	return users;
}

int iperf3_auth_prepare(struct iperf3_options *options, struct sgen_error *error)
{
	struct message trial = { "trial", strlen("trial") };

	if (!options->key_file != !(options->user ?: options->users_file))
		return sgen_fail(error, -EINVAL, "%s go together",
				 options->host ?
					 "--username and --rsa-public-key-path" :
					 "--authorized-users-path and --rsa-private-key-path");
	if (!options->key_file)
		return 0;
	if (access(options->key_file, R_OK))
		return sgen_fail_errno(error, -errno, "cannot read the key '%.100s'",
				       options->key_file);
	if (options->serves) {
		free(read_users(options->users_file, error));
		return error->code ?: rsa(options, true, &trial, error);
	}
	options->password = getenv("IPERF3_PASSWORD");
	if (!options->password && isatty(STDIN_FILENO))
		options->password = getpass("Password: ");
	return options->password ?
		       0 :
		       sgen_fail(error, -EINVAL, "--username needs a password in IPERF3_PASSWORD");
}

int iperf3_auth_add(const struct iperf3_test *test, json_t *request, struct sgen_error *error)
{
	char token[sodium_base64_ENCODED_LEN(MESSAGE_MAX, BASE64)];
	const struct iperf3_options *options = test->options;
	struct message login;

	if (!options->user)
		return 0;
	login.len = scnprintf(login.data, sizeof(login.data), "user: %s\npwd:  %s\nts:   %lld",
			      options->user, options->password, (long long)time(NULL));
	if (rsa(options, true, &login, error))
		return error->code;
	sodium_bin2base64(token, sizeof(token), (u8 *)login.data, login.len, BASE64);
	return json_object_set_new(request, "authtoken", json_string(token));
}

/* A server may refuse by just closing. */
int iperf3_auth_explain(const struct iperf3_options *options, struct sgen_error *error)
{
	struct sgen_error cause = *error;

	if (!options->user || options->pkcs1 ||
	    (cause.code != -EKEYREJECTED && cause.code != -EPIPE))
		return cause.code;
	return sgen_fail(error, cause.code, "%s; iperf3 before 3.17 needs --use-pkcs1-padding",
			 cause.text);
}

/* Each line is NAME,HASH, with the SHA-256 of "{NAME}PASSWORD". */
static bool is_listed(char *users, const char *name, const char *password)
{
	u8 hash[crypto_hash_sha256_BYTES], listed[sizeof(hash)];
	char salted[MESSAGE_MAX], *line;
	size_t len;

	len = scnprintf(salted, sizeof(salted), "{%s}%s", name, password);
	crypto_hash_sha256(hash, (u8 *)salted, len);
	users = without_bom(users);
	while ((line = strsep(&users, "\n"))) {
		const char *user = strim(strsep(&line, ","));

		if (line && *user != '#' && !strcmp(user, name) &&
		    !sodium_hex2bin(listed, sizeof(listed), line, strlen(line), " \t\r", &len,
				    NULL) &&
		    len == sizeof(hash) && !sodium_memcmp(hash, listed, len))
			return true;
	}
	return false;
}

/* Returns why the login is refused, or NULL. */
static const char *judge(const struct iperf3_options *options, const char *token, char *users)
{
	char name[256], password[256];
	struct message login;
	struct sgen_error ignored;
	double stamp;

	if (sodium_base642bin((u8 *)login.data, MESSAGE_MAX, token, strlen(token), NULL, &login.len,
			      NULL, BASE64) ||
	    !login.len)
		return "the client did not log in";
	if (rsa(options, false, &login, &ignored) ||
	    sscanf(login.data, "user: %255s pwd: %255[^\n] ts: %lf", name, password, &stamp) != 3)
		return "the login is for another key, or see --use-pkcs1-padding";
	if (!is_listed(users, name, password))
		return "the user or the password is wrong";
	stamp -= time(NULL);
	if (max(stamp, -stamp) <= options->skew_seconds)
		return NULL;
	return "the clocks differ by more than --time-skew-threshold";
}

int iperf3_auth_check(const struct iperf3_test *test, struct sgen_error *error)
{
	const struct iperf3_options *options = test->options;
	const char *refusal;
	char *users;

	if (!options->users_file)
		return 0;
	users = read_users(options->users_file, error);
	if (!users)
		return error->code;
	refusal = judge(options, word(test->request, "authtoken"), users);
	free(users);
	return refusal ? sgen_fail(error, -EKEYREJECTED, "test authorization failed: %s", refusal) :
			 0;
}
