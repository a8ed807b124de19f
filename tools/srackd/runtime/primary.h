/* Which controller is in charge. srackd runs beside each, and acts only beside that one. */
#ifndef NVL72_SRACKD_RUNTIME_PRIMARY_H
#define NVL72_SRACKD_RUNTIME_PRIMARY_H

#include "common/link/link.h"

/* Finds this host among the SlurmctldHosts, or takes `index` if that is not negative. */
bool primary_init(const struct link_site *site, char **argv, int index, struct diag *diag);
uint32_t primary_own_index(void);

/* Whether the first controller that answers is this host's; `otherwise` if none does. It blocks. */
bool primary_is_local(bool otherwise);

/* Starts srackd afresh, which lets go of the nodes and the journal. */
void primary_stand_down(void) __attribute__((noreturn));

#endif
