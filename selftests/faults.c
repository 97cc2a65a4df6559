// SPDX-License-Identifier: GPL-2.0
/*
 * Two flows' whole life, again and again, with the next allocation failing each time.
 *
 *   faults PREFIX fail-nth|failslab|fail_page_alloc BYTES FLOW:FILE=VALUE...
 *
 * The flows are PREFIXrx and PREFIXtx, which are to move BYTES.  fail-nth reaches
 * all that the writer's calls allocate, configfs's part too.  The other two name a
 * folder in debugfs, whose filter the caller has set to the module's code; they
 * reach the supervisor and the workers.  It prints what came of it, as "key value"
 * lines, and exits with 1 at the first outcome that is not clean.
 */
#include <err.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "flowfs.h"

#define PATIENCE_MS 60000

static char rx[PATH_MAX / 2], tx[PATH_MAX / 2], injector[PATH_MAX / 2];
static char text[4096], last_error[4096];
static int nth_fd = -1;
static unsigned long round_number, nth_left;

enum outcome {
	REFUSED,
	FAILED,
	SURVIVED,
	OUTCOMES
};

static unsigned long number_in(const char *folder, const char *name)
{
	if (get(folder, name, text, sizeof(text)) < 0)
		errx(1, "cannot read %s/%s", folder, name);
	return strtoul(text, NULL, 10);
}

static void set_number(const char *folder, const char *name, unsigned long number)
{
	snprintf(text, sizeof(text), "%lu", number);
	if (put(folder, name, text))
		errx(1, "cannot write %s/%s", folder, name);
}

static void set_nth(unsigned long left)
{
	char digits[24];

	if (nth_fd >= 0 && pwrite(nth_fd, digits, sprintf(digits, "%lu", left), 0) < 0)
		err(1, "fail-nth");
}

/* The count stands still while this program only waits and looks. */
static void pause_nth(void)
{
	char digits[24] = "";

	if (nth_fd >= 0 && pread(nth_fd, digits, sizeof(digits) - 1, 0) < 0)
		err(1, "fail-nth");
	nth_left = strtoul(digits, NULL, 10);
	set_nth(0);
}

static void arm(void)
{
	nth_left = round_number;
	if (nth_fd >= 0)
		return;
	/* The kernel's count cannot be reset, but stands at the interval after each failure. */
	set_number(injector, "interval", number_in(injector, "interval") + round_number);
	set_number(injector, "times", 1);
}

static bool has_struck(void)
{
	return nth_fd >= 0 ? !nth_left : !number_in(injector, "times");
}

/* Let a failure that is still due strike where it does no harm. */
static void spend_failure(void)
{
	while (nth_fd < 0 && !has_struck()) {
		mkdir(tx, 0755);
		put(tx, "file", "/proc/self/exe");
		rmdir(tx);
	}
}

/*
 * bind() says that the address is in use when it cannot allocate a port's bucket, and SCTP's
 * connect() says to try again.  Its listen() is "not implemented" without its cookies' hash.
 */
static bool went_through(int result, const char *what)
{
	if (result >= 0)
		return true;
	if (result != -ENOMEM && result != -ENOBUFS && result != -ENFILE && result != -EADDRINUSE &&
	    result != -EAGAIN && result != -ENOSYS)
		errx(1, "round %lu: %s: %s", round_number, what, strerror(-result));
	snprintf(last_error, sizeof(last_error), "%s: %s", what, strerror(-result));
	return false;
}

static bool set_up(char **settings)
{
	char name[64];
	int value;

	if (!went_through(or_errno(mkdir(rx, 0755)), "mkdir") ||
	    !went_through(or_errno(mkdir(tx, 0755)), "mkdir"))
		return false;
	for (; *settings; settings++) {
		if (sscanf(*settings, "%*2[rtx]:%63[^=]=%n", name, &value) != 1)
			errx(2, "'%s' is not FLOW:FILE=VALUE", *settings);
		if (!went_through(put(**settings == 'r' ? rx : tx, name, *settings + value),
				  *settings))
			return false;
	}
	return went_through(put(rx, "control", "start"), "starting rx") &&
	       went_through(put(tx, "control", "start"), "starting tx");
}

static bool is_in(const char *flow, const char *state)
{
	get(flow, "state", text, sizeof(text));
	return !strncmp(text, state, strlen(state));
}

static bool has_failed(const char *flow)
{
	if (!is_in(flow, "failed"))
		return false;
	if (get(flow, "error", last_error, sizeof(last_error)) < 2)
		errx(1, "round %lu: %s failed, and does not say why", round_number, flow);
	return true;
}

static bool reconnects(void)
{
	return number_in(tx, "reconnect");
}

static bool end_well(void)
{
	unsigned int waited;

	for (waited = 0; waited < PATIENCE_MS; waited += 5) {
		if (has_failed(rx) || has_failed(tx))
			return false;
		if (is_in(rx, "done") && is_in(tx, "done"))
			return true;
		/* Such a replier cannot tell which connection is the last. */
		if (is_in(tx, "done") && reconnects())
			put(rx, "control", "stop");
		usleep(5000);
	}
	errx(1, "round %lu: the flows do not end", round_number);
}

static unsigned long figure(const char *flow, const char *key)
{
	char pattern[64], *line;

	snprintf(pattern, sizeof(pattern), "\n%s ", key);
	*text = '\n';
	get(flow, "stats", text + 1, sizeof(text) - 1);
	line = strstr(text, pattern);
	return line ? strtoul(line + strlen(pattern), NULL, 10) : 0;
}

/*
 * A datagram may go missing, but then it is in some count, or the sink says that it
 * does not know the end.  An untracked one may be lost too.
 */
static void check_counts(unsigned long bytes)
{
	unsigned long size = figure(tx, "size"), untracked = figure(rx, "untracked") * size;
	unsigned long known = figure(rx, "bytes") +
			      (figure(rx, "lost") + figure(tx, "lost")) * size;

	if (figure(tx, "bytes") != bytes || figure(rx, "corrupt") || known > bytes ||
	    (known + untracked < bytes && !figure(rx, "tail_unknown")))
		errx(1, "round %lu: the counts are wrong", round_number);
}

/* A request is sent again if its connection fails. */
static void check_connections(unsigned long bytes)
{
	unsigned long made = bytes / figure(tx, "size");
	unsigned long tried = made + figure(tx, "failed_connections");

	if (figure(tx, "connections") != made || figure(tx, "transactions") != made ||
	    figure(rx, "transactions") < made || figure(rx, "transactions") > tried)
		errx(1, "round %lu: the counts are wrong", round_number);
}

static bool read_reports(void)
{
	return went_through(get(rx, "stats", text, sizeof(text)), "stats") &&
	       went_through(get(rx, "stream_stats", text, sizeof(text)), "stream_stats") &&
	       went_through(get(tx, "histogram", text, sizeof(text)), "histogram");
}

static void remove_flow(const char *flow)
{
	if (rmdir(flow) && errno != ENOENT)
		err(1, "round %lu: rmdir", round_number);
}

static enum outcome live_once(unsigned long bytes, char **settings)
{
	bool whole;

	set_nth(nth_left);
	whole = set_up(settings);
	pause_nth();
	if (!whole)
		return REFUSED;
	if (!end_well())
		return FAILED;
	if (reconnects())
		check_connections(bytes);
	else
		check_counts(bytes);
	set_nth(nth_left);
	whole = read_reports();
	pause_nth();
	return whole ? SURVIVED : REFUSED;
}

int main(int argc, char **argv)
{
	unsigned int counts[OUTCOMES] = {};
	enum outcome outcome;

	if (argc < 5)
		errx(2, "see the top of faults.c for the usage");
	snprintf(rx, sizeof(rx), ROOT "/%srx", argv[1]);
	snprintf(tx, sizeof(tx), ROOT "/%stx", argv[1]);
	snprintf(injector, sizeof(injector), "/sys/kernel/debug/%s", argv[2]);
	if (!strcmp(argv[2], "fail-nth")) {
		nth_fd = open("/proc/thread-self/fail-nth", O_RDWR);
		if (nth_fd < 0)
			err(1, "fail-nth");
	}

	for (round_number = 1;; round_number++) {
		arm();
		outcome = live_once(strtoul(argv[3], NULL, 10), argv + 4);
		remove_flow(tx);
		remove_flow(rx);
		if (!has_struck())
			break;
		counts[outcome]++;
	}
	spend_failure();
	if (outcome != SURVIVED)
		errx(1, "round %lu failed, though no allocation did: %s", round_number, last_error);
	printf("failures %lu\nrefused %u\nfailed %u\nsurvived %u\n", round_number - 1,
	       counts[REFUSED], counts[FAILED], counts[SURVIVED]);
	return 0;
}
