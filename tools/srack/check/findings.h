/* What `srack check` has found. */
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

/* Adds the error that the diag holds, unless `ok`; diag_fail_at() serves as the argument. */
void findings_require(struct findings *findings, bool ok);

#endif
