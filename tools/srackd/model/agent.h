/*
 * A node's agent, which is the suite's plugins in its slurmd: its connection, and what it has said.
 */
#ifndef NVL72_SRACKD_MODEL_AGENT_H
#define NVL72_SRACKD_MODEL_AGENT_H

#include "tools/srackd/model/node.h"

/* An agent without the SPANK plugin reports only power. */
void agent_connect(struct node *node, struct connection *connection, bool reports_health,
		   int64_t boot_time);
void agent_hang_up(struct node *node);

/* Any message is a sign of life. */
void agent_note_heard(struct node *node);

/* For a heartbeat; call it before agent_note_heard(). */
void agent_count_beat(struct node *node);

/* Whether its heartbeats have been coming without a gap. */
bool agent_is_steady(const struct node *node);

void agent_note_xid(struct node *node, uint32_t sequence);
void agent_take_health(struct node *node, const struct health *health,
		       const struct inventory *inventory);
void agent_take_activity(struct node *node, json_object *message);
void agent_take_comparison(struct node *node, const struct health *health);

/* Tells it to let go of NVML, or to take it up again. */
void agent_set_resting(struct node *node, bool resting);

/* For the SPANK plugin. Releases the message, which is lost if that is not connected. */
void agent_send(const struct node *node, json_object *message);

#endif
