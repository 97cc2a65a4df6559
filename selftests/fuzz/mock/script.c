// SPDX-License-Identifier: GPL-2.0
/* An input as what peers and files have to say.  It has escapes, so that seeds can be text. */
#include "mock.h"

#define PART_END "\n--\n"
#define LENGTH_BYTES 4

static u16 *symbols;
static struct script unread;
static char *words, *words_end;

static u8 hex_digit(char digit)
{
	return isdigit(digit) ? digit - '0' : tolower(digit) - 'a' + 10;
}

/* Returns how many characters the symbol took. */
static size_t decode(const char *text, u16 *symbol)
{
	if (!strncmp(text, PART_END, strlen(PART_END))) {
		*symbol = SCRIPT_PART_END;
		return strlen(PART_END);
	}
	if (text[0] == '\\' && (text[1] == 'W' || text[1] == 'P')) {
		*symbol = text[1] == 'W' ? SCRIPT_TURN : SCRIPT_PAUSE;
		return 2;
	}
	if (text[0] == '\\' && text[1] == 'x' && isxdigit(text[2]) && isxdigit(text[3])) {
		*symbol = hex_digit(text[2]) << 4 | hex_digit(text[3]);
		return 4;
	}
	*symbol = *text == ' ' ? SCRIPT_SPACE : *text == '\n' ? SCRIPT_LINE_END : *text;
	return 1;
}

static void put_length(u16 *field, const u16 *end)
{
	u32 len = end - field - LENGTH_BYTES, i;

	for (i = 0; i < LENGTH_BYTES; i++)
		field[i] = len >> 8 * (LENGTH_BYTES - 1 - i) & U8_MAX;
}

void script_load(const char *input, size_t len)
{
	const char *text = input;
	u16 *end, *field = NULL;

	symbols = allocate((2 * len + 1) * sizeof(*symbols));
	for (end = symbols; text < input + len;) {
		if (text[0] == '\\' && text[1] == '\n') {
			text += 2;
		} else if (text[0] == '\\' && text[1] == 'L') {
			field = end;
			end += LENGTH_BYTES;
			text += 2;
		} else {
			text += decode(text, end);
			if (field && *end > SCRIPT_SPACE) {
				put_length(field, end);
				field = NULL;
				end -= *end == SCRIPT_LINE_END;
			}
			end++;
		}
	}
	unread = (struct script){ symbols, end };
	words = allocate(2 * len + 2);
	words_end = words;
}

void script_free(void)
{
	free(symbols);
	free(words);
}

bool script_has_parts(void)
{
	return unread.next < unread.end;
}

struct script script_part(void)
{
	struct script part = { unread.next, unread.next };

	while (part.end < unread.end && *part.end != SCRIPT_PART_END)
		part.end++;
	unread.next = part.end + (part.end < unread.end);
	return part;
}

static bool is_blank(u16 symbol)
{
	return symbol == SCRIPT_SPACE || symbol == SCRIPT_LINE_END;
}

char *script_word(void)
{
	char *word = words_end;

	while (script_has_parts() && is_blank(*unread.next))
		unread.next++;
	if (!script_has_parts() || *unread.next == SCRIPT_PART_END) {
		script_part();
		return NULL;
	}
	for (; script_has_parts() && !is_blank(*unread.next) && *unread.next != SCRIPT_PART_END;
	     unread.next++)
		if (*unread.next <= U8_MAX)
			*words_end++ = *unread.next;
	words_end++;
	return word;
}

size_t script_read(struct script *script, void *data, size_t room, bool datagram)
{
	size_t len = 0;
	u16 symbol;

	while (script->next < script->end && *script->next < SCRIPT_TURN &&
	       (datagram || len < room)) {
		symbol = *script->next++;
		if (datagram && symbol == SCRIPT_LINE_END)
			break;
		if (symbol > U8_MAX)
			symbol = symbol == SCRIPT_SPACE ? ' ' : '\n';
		if (data && len < room)
			((u8 *)data)[len] = symbol;
		len++;
	}
	return len;
}

char *script_text(struct script script, size_t *len)
{
	size_t room = script.end - script.next;
	char *text = allocate(room + 1);

	for (*len = 0; script.next < script.end; script.next += script.next < script.end)
		*len += script_read(&script, text + *len, room - *len, false);
	return text;
}
