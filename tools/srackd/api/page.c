#include "tools/srackd/api/page.h"

#include <limits.h>
#include <locale.h>
#include <stdbool.h>
#include <string.h>
#include <wchar.h>

#define MAX_LABEL_BYTES 200
#define LAST_CHARACTER 0x10ffff

void page_begin(struct page *page, const char *name, const char *type, const char *help)
{
	page->family = name;
	evbuffer_add_printf(page->text, "# HELP nvl72_%s %s\n# TYPE nvl72_%s %s\n", name, help,
			    name, type);
}

static bool is_control(wchar_t character)
{
	return character < 0x20 || (character >= 0x7f && character < 0xa0);
}

/* One byte that is not UTF-8 would make Prometheus drop the whole page. */
static void add_escaped(struct evbuffer *out, const char *value)
{
	static locale_t utf8;

	if (!utf8)
		utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);

	locale_t before = uselocale(utf8);

	for (const char *c = value; *c && c - value < MAX_LABEL_BYTES;) {
		wchar_t character = 0;
		size_t left = strnlen(c, MB_LEN_MAX);
		size_t size = mbrtowc(&character, c, left, &(mbstate_t){0});
		bool is_valid = size <= left && character <= LAST_CHARACTER;

		if (*c == '\n')
			evbuffer_add_printf(out, "\\n");
		else if (*c == '"' || *c == '\\')
			evbuffer_add_printf(out, "\\%c", *c);
		else if (!is_valid || is_control(character))
			evbuffer_add(out, "?", 1);
		else
			evbuffer_add(out, c, size);
		c += is_valid ? size : 1;
	}
	uselocale(before);
}

void page_add_sample(struct page *page, const char *suffix, const char *const *labels, double value)
{
	evbuffer_add_printf(page->text, "nvl72_%s%s", page->family, suffix);
	for (const char *const *label = labels; label && *label; label += 2) {
		evbuffer_add_printf(page->text, "%c%s=\"", label == labels ? '{' : ',', label[0]);
		add_escaped(page->text, label[1]);
		evbuffer_add_printf(page->text, "\"%s", label[2] ? "" : "}");
	}
	evbuffer_add_printf(page->text, " %.15g\n", value);
}

void page_add_single(struct page *page, const char *name, const char *type, const char *help,
		     double value)
{
	page_begin(page, name, type, help);
	page_add_sample(page, "", NULL, value);
}
