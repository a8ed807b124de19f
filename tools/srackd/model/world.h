/* What srackd knows of the cluster. Times named _ms are on the monotonic clock unless they say so.
 */
#ifndef NVL72_SRACKD_MODEL_WORLD_H
#define NVL72_SRACKD_MODEL_WORLD_H

#include "common/checkpoint/checkpoint.h"
#include "common/health/inventory.h"
#include "common/health/verdict.h"
#include "common/link/live_racks.h"
#include "common/power/dimmer.h"
#include "common/power/lease.h"
#include "common/power/tree.h"
#include "common/slurm/libslurm.h"
#include "tools/srackd/model/priorities.h"
#include "tools/srackd/runtime/now.h"
#include "tools/srackd/runtime/server.h"

struct node_power {
	struct connection *connection; /* also of a node that has only the power plugin */
	const struct power_feed *feed; /* NULL: not in the tree */
	struct power_report report;
	int64_t reported_ms; /* 0: never */
	int64_t noticed_ms;
	bool live;
	bool fell_back; /* and the journal has yet to say so */
	uint8_t busy_steps[POWER_MAX_GPUS];
	struct lease lease; /* the last one granted */
	int64_t granted_ms;

	/* During a step: */
	struct dim_job *owners[POWER_MAX_GPUS];
	struct dim_load *loads[POWER_MAX_GPUS];
	struct dim_job stray; /* for busy GPUs without a job */
	struct dim_load stray_load;
};

/* A node is never freed, so tasks and jobs may point to it. */
/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): grouped by meaning */
struct node {
	char *name;
	int32_t rack; /* -1: none */

	/* As Slurm last had it: */
	bool in_slurm;
	uint32_t slurm_index;
	uint32_t state;
	char *reason;
	time_t reason_time;
	char *address;
	uint16_t port;
	uint32_t job_count;

	/* As its agent says: */
	struct connection *connection;
	int64_t heard_ms; /* 0: never */
	int64_t hung_up_ms;
	uint32_t beats;
	int64_t boot_time;
	uint32_t xid_sequence;
	enum verdict health;
	char health_evidence[REASON_SIZE];
	int64_t health_since_ms;
	bool has_inventory;
	struct inventory inventory;
	bool resting;

	struct {
		bool unjudged; /* it has an Xid that is not judged yet, and could condemn it */
	} xids;

	/* A verdict on its way into Slurm: */
	enum verdict verdict;
	char evidence[REASON_SIZE];
	bool by_hand;
	bool applying;
	int64_t retry_ms;
	int64_t condemned_ms;
	int64_t failed_wall_ms;
	enum verdict unnamed;  /* it was out already, under someone else's reason */
	enum verdict observed; /* what would have been done, in observe-only mode */

	/* Silence: */
	bool probing;
	bool suspected;	     /* its job is ending, and it has stopped answering */
	int64_t expected_ms; /* since when a heartbeat has been owed */
	int64_t probed_ms;
	int64_t alive_ms; /* when a probe last found it alive */

	/* Its return: */
	bool was_ours;
	bool return_wanted;
	int64_t check_sent_ms; /* 0: no check is running */
	int64_t checked_ms;

	struct node_power power;
};

enum checkpoint_reason {
	WHY_NONE,
	WHY_INTERVAL,
	WHY_MANUAL,
	WHY_TIME_LIMIT,
	WHY_PREEMPTION,
	WHY_SWAP
};

struct checkpoint_request {
	enum checkpoint_reason why; /* WHY_NONE: none is open */
	int64_t sent_ms;
	uint32_t signalled;
	uint32_t unhandled;
};

/* A job's GPUs on one node. */
struct job_part {
	struct node *node;
	uint32_t gpus; /* a set */
	uint32_t load;
};

struct job_power {
	char *partition;
	char *qos;
	uint32_t family; /* its array, its heterogeneous job, or itself */
	struct job_part *parts;
	uint32_t part_count;
	uint32_t tree_number; /* of the tree that its shares are for */
	struct dim_job dim;
	double draw_w; /* of all its GPUs */

	/* Not yet in the journal: */
	double energy_j, gpu_energy_j, dimmed_s;
	int64_t accounted_ms;
};

/* One run of a job. It is freed when that ends, so tasks keep the job's id. */
struct job {
	uint32_t id;
	uint32_t run;
	int64_t added_ms;
	int64_t seen_ms;
	uint32_t user;
	uint32_t array_id;
	uint32_t array_task;
	uint32_t gpus;
	bool requeueable;
	bool suspended;
	bool preempted;
	bool borrows;
	time_t start_time;
	time_t end_time; /* 0: no limit */
	struct node **nodes;
	uint32_t node_count;

	struct checkpoint_options options;
	struct node *lead; /* where the step runs that gave them */
	uint32_t lead_step;
	struct checkpoint_request request;
	int64_t asked_wall_ms;
	uint32_t asked_for; /* a bit for each enum checkpoint_reason */
	bool warned;
	enum checkpoint_reason
		saved_on_request; /* why its last checkpoint that was asked for was */

	bool swap_ready;
	bool swap_deferred;
	bool moving;   /* a requeue is on its way */
	bool requeued; /* and Slurm has taken it, though no poll has shown that yet */
	const char *end_cause;

	struct job_power power;
};

struct world {
	struct link_site site;
	struct config *config;
	struct fault_policy policy; /* the configuration's */
	struct live_racks racks;    /* no cluster until slurmctld has answered */
	struct priorities *priorities;
	struct node **nodes; /* by name */
	uint32_t node_count;
	struct job **jobs; /* by id */
	uint32_t job_count;
	int64_t polled_ms; /* when the poll began whose answer we have */
	int64_t racks_ms;
	bool alarm;
};

extern struct world world;

struct node *node_find(const char *name);
struct node *node_find_or_add(const char *name);
bool node_is_down(const struct node *node);

/* Down, drained or failing. */
bool node_is_out(const struct node *node);

/* A node that is out and empty lets go of NVML, so that its GPUs can be reset. */
bool node_may_rest(const struct node *node);

/* The verdict of ours under which it is out of service, if any. */
enum verdict node_applied_verdict(const struct node *node);

/* Releases the message; it is lost if the node is not connected. */
void node_send(const struct node *node, json_object *message);

struct job *job_find(uint32_t id);
struct job *job_add(uint32_t id, uint32_t run);
void job_remove(struct job *job);

/* The job's node with the most severe standing, or NULL. */
struct node *job_worst_node(const struct job *job);

/* Both name the job in the object, and return it. */
json_object *job_message(const char *type, uint32_t id, uint32_t run);
json_object *job_event(json_object *event, uint32_t id, uint32_t user);
json_object *node_event(json_object *event, const struct node *node);

#endif
