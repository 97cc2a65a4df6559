// SPDX-License-Identifier: GPL-2.0
#include <limits.h>

#include "json.h"
#include "store.h"
#include "thinning.h"

/* Checkpoints take at most this share of the time, however large they grow. */
#define CHECKPOINT_SHARE 50
#define CHECKPOINT_GAP_NS NSEC_PER_SEC

static struct {
	char path[PATH_MAX + sizeof(".partial.4294967295")];
	u64 due_ns;
	bool written;
	bool failed;
} checkpoint;

void write_value(struct value value, bool on_one_line, FILE *out)
{
	json_t *json = value_encode(value);

	write_json(json, on_one_line, out);
	json_decref(json);
}

void write_document(const struct document *document, FILE *out)
{
	struct value value = document_value(document);

	write_value(value, value_count(value) > RESULT_VALUES_KEPT, out);
}

static int write_file(const char *path, const struct document *document, bool final,
		      struct sgen_error *error)
{
	struct sgen_error excess;
	char *text;
	size_t len;
	FILE *memory = memory_stream(&text, &len);
	int err;

	write_document(document, memory);
	if (ferror(memory) | fclose(memory))
		err = sgen_fail(error, -ENOMEM, "cannot write '%.150s': out of memory", path);
	else
		err = file_replace(path, text, len, error);
	if (!err && final && results_check_limits(text, len, &excess))
		warn("%s is saved, but diff and report will refuse it: %s", path, excess.text);
	free(text);
	return err;
}

/* One that is there already may be all that a crash has left. */
static void name_checkpoint(const char *path)
{
	unsigned int number = 1;

	if (*checkpoint.path)
		return;
	scnprintf(checkpoint.path, sizeof(checkpoint.path), "%s.partial", path);
	while (!access(checkpoint.path, F_OK))
		scnprintf(checkpoint.path, sizeof(checkpoint.path), "%.4096s.partial.%u", path,
			  ++number);
	if (number > 1)
		warn("%s.partial is from an earlier command, and is left as it is", path);
}

void results_checkpoint(const char *path, const struct document *document)
{
	struct document unfinished = *document;
	struct sgen_error error;
	u64 start = now_ns();

	if (start < checkpoint.due_ns || file_is_stream(path))
		return;
	name_checkpoint(path);
	unfinished.error = (struct text){ "the command did not finish" };
	if (!write_file(checkpoint.path, &unfinished, false, &error)) {
		checkpoint.written = true;
	} else if (!checkpoint.failed) {
		warn("%s", error.text);
		checkpoint.failed = true;
	}
	checkpoint.due_ns = start +
			    max_t(u64, CHECKPOINT_SHARE * (now_ns() - start), CHECKPOINT_GAP_NS);
}

static bool has_result(const struct document *document)
{
	const struct qualification *qualification = &document->qualification;
	const struct run *run;

	if (qualification->present)
		return (s64)qualification->cases.count == qualification->planned.value;
	for_each_item(run, &document->runs)
		if (run->complete.present ? run_counts(run) : !*text_of(document->error))
			return true;
	return false;
}

static int save_beside(const char *path, const struct document *document, struct sgen_error *error)
{
	warn("no run was finished, so %s is left as it was", path);
	if (!document->runs.count && !document->qualification.cases.count)
		return 0;
	name_checkpoint(path);
	if (write_file(checkpoint.path, document, true, error))
		return error->code;
	warn("what was measured is in %s", checkpoint.path);
	return 0;
}

int results_save(const char *path, const struct document *document, struct sgen_error *error)
{
	if (!has_result(document) && !file_is_stream(path) && !access(path, F_OK))
		return save_beside(path, document, error);
	if (write_file(path, document, true, error)) {
		if (checkpoint.written)
			warn("%s has the runs up to the last checkpoint", checkpoint.path);
		return error->code;
	}
	if (checkpoint.written)
		unlink(checkpoint.path);
	return 0;
}
