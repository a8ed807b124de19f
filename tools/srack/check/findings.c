#include "tools/srack/check/findings.h"

static void add_warning(void *warnings, const char *text)
{
	names_add(warnings, text);
}

void findings_init(struct findings *findings)
{
	*findings =
		(struct findings){.diag = {.warn = add_warning, .context = &findings->warnings}};
}

void findings_clear(struct findings *findings)
{
	names_clear(&findings->errors);
	names_clear(&findings->warnings);
}

void findings_add_error(struct findings *findings, struct origin at, const char *text)
{
	diag_fail_at(&findings->diag, at, "%s", text);
	names_add(&findings->errors, findings->diag.error);
}

void findings_require(struct findings *findings, bool ok)
{
	if (!ok)
		names_add(&findings->errors, findings->diag.error);
}
