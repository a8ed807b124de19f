/* The nodes' records of their faults, which are kept in a file of their own. */
#ifndef NVL72_SRACKD_HEALTH_RECORDS_H
#define NVL72_SRACKD_HEALTH_RECORDS_H

#include "tools/srackd/model/node.h"

/* A damaged file is set aside; one of a later version is an error. */
bool records_open(const char *folder, struct diag *diag);

void records_tick(void);

/* A verdict has been carried out, or a strike is due. With `deepens`, it takes the place of the one
 * that the node had.
 */
void records_add_verdict(struct node *node, struct record_entry entry, bool deepens);

/* An error has ended a program, and left the node in service. */
void records_add_hit(struct node *node, struct record_entry entry);

/* The node's latest faults of that cause have turned out not to be its own. */
void records_excuse(struct node *node, struct cause cause);

/* An operator returns the node. */
void records_forgive(struct node *node);

/* Whether one more strike would keep it out. */
bool records_is_last_strike(const struct node *node);

/* Whether it has had too many strikes, and stays out until an operator returns it. */
bool records_keep_out(const struct node *node);

bool records_alarm_is_raised(void);

#endif
