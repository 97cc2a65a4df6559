// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <syslog.h>

#include "kernel_log.h"
#include "lib/human.h"
#include "lib/os.h"

#define KMSG "/dev/kmsg"
/* No kernel's records are longer. */
#define RECORD_MAX 8192
/* A kernel that logs faster than this reads must not hold it for ever. */
#define RECORDS_MAX 100000

int kernel_log_mark(void)
{
	int mark = or_errno(open(KMSG, O_RDONLY | O_NONBLOCK | O_CLOEXEC));

	if (mark >= 0)
		lseek(mark, 0, SEEK_END);
	return mark;
}

/* Returns false if no line is less grave than @level. */
static bool evict(struct log_line_list *lines, s64 level)
{
	struct log_line *line, *mildest = lines->items;

	for_each_item(line, lines)
		if (line->level.value >= mildest->level.value)
			mildest = line;
	if (mildest->level.value <= level)
		return false;
	log_line_list_remove(lines, mildest - lines->items);
	return true;
}

void kernel_log_add(struct kernel_log *log, char *record)
{
	char *text = strchr(record, ';');
	u32 priority;
	u64 us;

	if (!text || sscanf(record, "%u,%*u,%llu", &priority, &us) != 2)
		return;
	text++;
	if (log->lines.count == KERNEL_LOG_LINES_MAX) {
		log->left_out = count_of(log->left_out.value + 1);
		if (!evict(&log->lines, LOG_PRI(priority)))
			return;
	}
	*log_line_list_append(&log->lines) = (struct log_line){
		.present = true,
		.level = count_of(LOG_PRI(priority)),
		.time_ns = count_of(us * NSEC_PER_USEC),
		.text = text_mended(human_name(strsep(&text, "\n")).text),
		.from_user = boolean_of(LOG_FAC(priority) != 0),
	};
}

static struct kernel_log unreadable(int code)
{
	struct human error = human_format("cannot read " KMSG ": %s", strerror(code));

	return (struct kernel_log){ .present = true, .error = text_new(error.text) };
}

struct kernel_log kernel_log_read(int mark)
{
	struct kernel_log log = { .present = true, .lines.present = true };
	char record[RECORD_MAX + 1];
	int len, count;

	if (mark < 0)
		return unreadable(-mark);
	for (count = 0; count < RECORDS_MAX; count++) {
		len = or_errno(read(mark, record, RECORD_MAX));
		if (len == -EAGAIN)
			return log;
		if (len == -EPIPE) {
			log.overwritten = boolean_of(true);
			continue;
		}
		/* A container may have /dev/null in its place. */
		if (len <= 0) {
			kernel_log_free(&log);
			return unreadable(-len ?: ENODATA);
		}
		record[len] = '\0';
		kernel_log_add(&log, record);
	}
	log.overwritten = boolean_of(true);
	return log;
}
