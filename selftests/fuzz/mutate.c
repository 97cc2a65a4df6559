// SPDX-License-Identifier: GPL-2.0
/*
 * A changed byte mostly breaks JSON, and then tests only the library that reads it.  So
 * half the mutations replace one whole value, or one number, by something extreme.
 */
#include "fuzz.h"

size_t LLVMFuzzerMutate(u8 *data, size_t len, size_t room);

static const char *const numbers[] = {
	"0",	      "1",
	"2",	      "3",
	"100",	      "65535",
	"65536",      "1000000",
	"2147483648", "4294967295",
	"4294967296", "9223372036854775807",
	"1e9",	      "1e12",
	"1e29",	      "1.7e308",
	"0.5",	      "1e-9",
	"1e-279",     "-1",
	"-1.7e308",   "-9223372036854775808",
};

static const char *const others[] = {
	"null",		 "true", "false", "\"\"", "\"\\u001b[2J\"",
	"\"\\u009b2J\"", "[]",	 "[0]",	  "{}",	  "[{}]",
};

/* To the comma or the bracket that follows it */
static size_t value_length(const u8 *text, size_t len)
{
	bool quoted = false;
	int depth = 0;
	size_t i;

	for (i = 0; i < len && text[i] != '\n'; i++) {
		quoted ^= text[i] == '"';
		if (quoted)
			continue;
		if (!depth && strchr(",]}", text[i]))
			break;
		depth += (text[i] == '[' || text[i] == '{') - (text[i] == ']' || text[i] == '}');
	}
	return i;
}

static size_t number_length(const u8 *text, size_t len)
{
	size_t i = 0;

	while (i < len && (isdigit(text[i]) || text[i] == '.' || text[i] == 'e'))
		i++;
	return i;
}

static bool begins_value(const u8 *data, size_t at)
{
	return at >= 2 && data[at - 2] == '"' && data[at - 1] == ':';
}

static bool begins_number(const u8 *data, size_t at)
{
	return isdigit(data[at]) && (!at || !isalnum(data[at - 1]));
}

size_t LLVMFuzzerCustomMutator(u8 *data, size_t len, size_t room, unsigned int seed)
{
	size_t at = len ? rand_r(&seed) % len : 0, old_len, new_len;
	bool whole_value = rand_r(&seed) % 4 == 0;
	const char *new;

	while (at < len && !(whole_value ? begins_value : begins_number)(data, at))
		at++;
	if (at == len || rand_r(&seed) % 2)
		return LLVMFuzzerMutate(data, len, room);

	new = whole_value ? others[rand_r(&seed) % ARRAY_SIZE(others)] :
			    numbers[rand_r(&seed) % ARRAY_SIZE(numbers)];
	new_len = strlen(new);
	old_len = (whole_value ? value_length : number_length)(data + at, len - at);
	if (len - old_len + new_len > room)
		return LLVMFuzzerMutate(data, len, room);
	memmove(data + at + new_len, data + at + old_len, len - at - old_len);
	memcpy(data + at, new, new_len);
	return len - old_len + new_len;
}
