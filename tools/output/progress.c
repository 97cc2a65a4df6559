// SPDX-License-Identifier: GPL-2.0
#include "lib/human.h"
#include "progress.h"

/* Shorter work goes unannounced, and no two lines come closer together. */
#define LONG_WORK_NS 30e9
#define GAP_NS (2ULL * NSEC_PER_SEC)
#define BAR_WIDTH 20

static struct human roughly(double ns)
{
	double seconds = ns / 1e9;

	if (seconds < 100)
		return human_format("%.0f s", max(seconds, 1.0));
	if (seconds < 100 * 60)
		return human_format("%.0f min", seconds / 60);
	return human_format("%.1f h", seconds / 3600);
}

void progress_begin(struct progress *progress, u64 total, const char *noun, double expected_ns)
{
	*progress = (struct progress){ noun, total, .started_ns = now_ns(), .told_ns = now_ns() };
	if (total > 1 && expected_ns >= LONG_WORK_NS)
		warn("%llu %s will take about %s; Ctrl-C keeps those that are finished", total,
		     noun, roughly(expected_ns).text);
}

void progress_within(struct progress *progress, double share)
{
	double done = progress->done + share;
	u64 now = now_ns();

	if (!done || done >= progress->total || now < progress->told_ns + GAP_NS)
		return;
	progress->told_ns = now;
	warn("%llu of %llu %s done, about %s left", progress->done, progress->total, progress->noun,
	     roughly((now - progress->started_ns) / done * (progress->total - done)).text);
}

void progress_advance(struct progress *progress, u64 steps)
{
	progress->done += steps;
	progress_within(progress, 0);
}

void progress_show_bar(const struct progress *progress, const char *doing)
{
	int filled = BAR_WIDTH * progress->done / max(progress->total, 1ULL);

	if (!isatty(STDERR_FILENO))
		return;
	fputs("\r\033[K", stderr);
	/* The cursor goes back, so that a message is not appended to the bar. */
	if (doing)
		fprintf(stderr, "[%-*.*s] %llu/%llu %.48s\r", BAR_WIDTH, filled,
			"####################", progress->done, progress->total,
			human_name(doing).text);
}
