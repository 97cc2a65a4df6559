// SPDX-License-Identifier: GPL-2.0
/* The whole tool, from its main() on, and what must hold of any run of it */
#include <getopt.h>
#include <jansson.h>

#include "fuzz.h"

#define WORDS_MAX 64

static struct output kept;
static FILE *real_out, *real_err;

void output_begin(void)
{
	static size_t out_len, err_len;

	free(kept.out);
	free(kept.err);
	real_out = stdout;
	real_err = stderr;
	stdout = memory_stream(&kept.out, &out_len);
	stderr = memory_stream(&kept.err, &err_len);
}

struct output output_end(void)
{
	fclose(stdout);
	fclose(stderr);
	stdout = real_out;
	stderr = real_err;
	return kept;
}

static bool is_harmless(const char *text)
{
	/* JSON escapes only the controls of ASCII that come before the space. */
	bool json = strstr(text, "{\"") || strstr(text, "{\n");

	for (; *text; text++) {
		if (*text < ' ' && *text != '\n' && *text != '\t')
			return false;
		if (!json && (*text == 0x7f || (*text == 0xc2 && (text[1] & 0xe0) == 0x80)))
			return false;
	}
	return true;
}

void expect_harmless(struct output output)
{
	expect(is_harmless(output.out));
	expect(is_harmless(output.err));
}

/* A script gets one document, which says why if and only if the command failed. */
static void expect_document(const char *text, int status)
{
	json_t *document = json_loads(text, 0, NULL);
	const json_t *error = json_object_get(document, "error");

	expect(status ? json_string_length(error) > 0 : json_is_null(error));
	json_decref(document);
}

static bool is_plain(const char *word)
{
	while (isascii(*word) && isprint(*word))
		word++;
	return !*word;
}

void run_program(const char *command)
{
	char *words[WORDS_MAX + 1] = { "sockgen" }, *fixed = copy_text(command), *rest = fixed;
	int count = 1, status;
	struct output output;
	bool plain = true;
	char *word;

	while ((word = strsep(&rest, " ")) && *word)
		words[count++] = word;
	while (count < WORDS_MAX && (word = script_word())) {
		plain &= is_plain(word);
		if (isupper(*word) && strchr(word, '=') && count == 1 + !!*command)
			mock_set_variable(word);
		else
			words[count++] = word;
	}
	/* It ends its process, so has a target of its own. */
	if (count > 1 && !strcmp(words[1], "agent"))
		count = 1;
	words[count] = NULL;

	optind = 0;
	output_begin();
	status = sockgen_main(count, words);
	output = output_end();
	if (getenv("VERBOSE"))
		printf("%s%sexit status %d\n", output.out, output.err, status);

	expect(status >= EXIT_MEASURED && status <= EXIT_CANNOT_RUN);
	/* iperf3 -J has its message in the document. */
	expect(!status || *output.err || strstr(output.out, "\"error\""));
	/* The user's own words may come back as they are. */
	if (plain)
		expect_harmless(output);
	/* These two pass a server's text on, which may look like anything. */
	if (!strncmp(output.out, "{\n  \"version\"", strlen("{\n  \"version\"")) &&
	    strcmp(words[1], "nttcp") && strcmp(words[1], "iperf3"))
		expect_document(output.out, status);
	free(fixed);
}
