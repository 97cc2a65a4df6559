// SPDX-License-Identifier: GPL-2.0
#include <limits.h>

#include "output/json.h"
#include "store.h"

/* Checkpoints take at most this share of the time, however large they grow. */
#define CHECKPOINT_SHARE 50
#define CHECKPOINT_GAP_NS NSEC_PER_SEC

static struct {
	char path[PATH_MAX + sizeof(".partial")];
	u64 due_ns;
	bool written;
	bool failed;
} checkpoint;

static int write_document(const char *path, const json_t *document, bool final,
			  struct sgen_error *error)
{
	struct sgen_error excess;
	char *text;
	size_t len;
	FILE *memory = memory_stream(&text, &len);
	int err;

	write_json(document, false, memory);
	if (ferror(memory) | fclose(memory))
		err = sgen_fail(error, -ENOMEM, "cannot write '%.150s': out of memory", path);
	else
		err = file_replace(path, text, len, error);
	if (!err && final && results_check_limits(text, len, &excess))
		warn("%s is saved, but diff and report will refuse it: %s", path, excess.text);
	free(text);
	return err;
}

void results_checkpoint(const char *path, const json_t *document)
{
	u64 start = now_ns();
	struct sgen_error error;
	json_t *unfinished;

	if (start < checkpoint.due_ns || file_is_stream(path))
		return;
	scnprintf(checkpoint.path, sizeof(checkpoint.path), "%s.partial", path);
	unfinished = json_copy((json_t *)document);
	json_object_set_new(unfinished, "error", json_string("the command did not finish"));
	if (!write_document(checkpoint.path, unfinished, false, &error)) {
		checkpoint.written = true;
	} else if (!checkpoint.failed) {
		warn("%s", error.text);
		checkpoint.failed = true;
	}
	json_decref(unfinished);
	checkpoint.due_ns = start +
			    max_t(u64, CHECKPOINT_SHARE * (now_ns() - start), CHECKPOINT_GAP_NS);
}

int results_save(const char *path, const json_t *document, struct sgen_error *error)
{
	if (!json_array_size(json_object_get(document, "runs")) && !file_is_stream(path) &&
	    !access(path, F_OK)) {
		warn("nothing was measured, so %s is left as it was", path);
		return 0;
	}
	if (write_document(path, document, true, error)) {
		if (checkpoint.written)
			warn("%s has the runs up to the last checkpoint", checkpoint.path);
		return error->code;
	}
	if (checkpoint.written)
		unlink(checkpoint.path);
	return 0;
}
