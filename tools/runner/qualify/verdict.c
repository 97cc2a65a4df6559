// SPDX-License-Identifier: GPL-2.0
/* How a case ends, and its evidence */
#include <stdarg.h>

#include "analysis/qualification.h"
#include "host/kernel_log.h"
#include "rig.h"

#define COMPLAINTS_SHOWN 8

/* The first failure stands. */
static bool conclude(struct rig *rig, enum grade_id grade)
{
	if (rig->result->result.value == GRADE_FAIL)
		return false;
	rig->result->result = (struct grade){ grade, true };
	text_free(&rig->result->detail);
	return true;
}

int case_fail(struct rig *rig, const char *expected, const char *seen, ...)
{
	va_list arguments;

	if (!conclude(rig, GRADE_FAIL))
		return 1;
	rig->result->expected = text_mended(expected);
	rig->result->seen = text_mended(rig->context.text);
	va_start(arguments, seen);
	text_vappend(&rig->result->seen, ": ", seen, arguments);
	va_end(arguments);
	return 1;
}

int case_skip(struct rig *rig, const char *reason, ...)
{
	va_list arguments;

	if (!conclude(rig, GRADE_SKIP))
		return 1;
	va_start(arguments, reason);
	text_vappend(&rig->result->detail, "", reason, arguments);
	va_end(arguments);
	return 1;
}

int case_error(struct rig *rig, const char *expected, const struct sgen_error *error)
{
	if (error->code == -EINTR) {
		rig->stop = *error;
		return 1;
	}
	/* The second is how a server's limits show. */
	if (status_of(error) == EXIT_CANNOT_RUN || strstr(error->text, ": refused: "))
		return case_skip(rig, "%s", error->text);
	return case_fail(rig, expected, "%s", error->text);
}

void case_remark(struct rig *rig, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	text_vappend(&rig->result->detail, "; ", format, arguments);
	va_end(arguments);
}

void set_context(struct rig *rig, const char *format, ...)
{
	struct human doing;
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(rig->context.text, sizeof(rig->context.text), format, arguments);
	va_end(arguments);
	doing = human_format("%s %s", text_of(rig->result->name), rig->context.text);
	progress_show_bar(&rig->progress, doing.text);
}

void add_note(struct rig *rig, const char *note)
{
	const struct text *known;

	for_each_item(known, &rig->qualification->notes)
		if (text_is(*known, note))
			return;
	*text_list_append(&rig->qualification->notes) = text_mended(note);
}

int check_kernel_log(struct rig *rig, int mark)
{
	struct kernel_log log = kernel_log_read(mark);
	struct text_list *shown = &rig->result->log;
	const struct log_line *line;
	size_t count = 0;

	if (log.error.chars)
		add_note(rig, human_format("the log was not checked: %s", log.error.chars).text);
	for_each_item(line, &log.lines) {
		if (!is_complaint(line, rig->devices[NEAR], text_of(rig->qualification->driver)))
			continue;
		count++;
		if (shown->count < COMPLAINTS_SHOWN)
			*text_list_append(shown) = text_copy(&line->text);
	}
	if (count)
		case_fail(rig, "no warning, transmit timeout or IOMMU fault in the kernel's log",
			  "the kernel complained");
	else if (log.overwritten.value || log.left_out.value)
		add_note(rig, "the kernel logged so much that not every line was checked");
	kernel_log_free(&log);
	return !!count;
}
