/*
 * What each user may have of srackd's time: so many listings at once, and so many bytes of them a
 * second. Root and SlurmUser have no ration, which a NULL one stands for.
 */
#ifndef NVL72_SRACKD_API_RATIONS_H
#define NVL72_SRACKD_API_RATIONS_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#define RATION_LISTINGS_AT_ONCE 4
#define RATION_LISTINGS_A_SECOND 20
#define RATION_BYTES_A_SECOND 4000000

struct ration;

/* NULL if the user may not begin another listing yet. */
struct ration *ration_begin_listing(uid_t user);
void ration_end_listing(struct ration *ration);

bool ration_is_spent(const struct ration *ration);
void ration_spend(struct ration *ration, uint64_t bytes);

#endif
