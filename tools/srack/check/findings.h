/* The errors and warnings that 'srack check' has found. */
#ifndef NVL72_SRACK_CHECK_FINDINGS_H
#define NVL72_SRACK_CHECK_FINDINGS_H

#include "common/base/diag.h"
#include "common/base/names.h"

struct findings {
	struct diag diag; /* its warnings go into `warnings` */
	struct names errors;
	struct names warnings;
};

void findings_init(struct findings *findings);
void findings_clear(struct findings *findings);

/* Adds an error, as "file:line: text". */
void findings_add_error(struct findings *findings, struct origin at, const char *text);

/* Adds the error that the diag holds, unless `ok`. */
void findings_require(struct findings *findings, bool ok);

#endif
