/*
 * Faults of every kind, while daemons restart, alarms sound, the clock steps and the disk fails.
 * No job may be lost or run twice, and no healthy node taken out.
 */
#include <signal.h>
#include <stdio.h>

#include "tests/unit/srackd/disk.h"
#include "tests/unit/srackd/site.h"
#include "tools/srackd/health/alarm.h"

#ifdef __SANITIZE_ADDRESS__
#define FAULTS_A_SEED 50
#else
#define FAULTS_A_SEED 2500
#endif

#define JOBS 3
#define ALARM_NODES 2
#define CONFIG                                                                                     \
	"DeadAfter=3 MaxFailovers=0 AlarmNodes=2 Strikes=0\nPowerName=panel Limit=30kW "           \
	"Racks=r[1-3]"
#define POWER_OFF_MS 40000
#define LONGEST_ROUND_MS 300000

enum blow {
	/* The job must run once more: */
	LOST_GPU,
	LATE_XID,
	HUNG_ON_XID,
	FROZEN,
	SHUTDOWN,
	BAD_MEMORY,
	FAULTS,

	/* It must not: */
	OWN_FAILURE = FAULTS,
	OWN_XID,
	FINISH,
	EVENTS
};

enum trouble {
	SRACKD_AWAY,
	SLURMCTLD_AWAY,
	SLURMD_AWAY,
	ALARM,
	CLOCK_STEP,
	DISK_FULL,
	TROUBLES
};

static uint64_t seed;

static struct {
	uint32_t number;
	enum blow event;
	struct site_job *job;
	struct host *victim;
	struct host *bystander; /* whose slurmd restarts */
	uint32_t sick;		/* a set of nodes */
	uint32_t runs[JOBS];
	int64_t began_ms;
	int64_t event_ms, sequel_ms;		       /* since the round began */
	int64_t from_ms[TROUBLES], until_ms[TROUBLES]; /* likewise; 0: not in this round */
	int64_t over_ms;
} turn;

static int64_t random_ms(uint32_t most_ms)
{
	return 50 * (1 + (int64_t)random_below(&seed, most_ms / 50));
}

static void fail_turn(const char *what)
{
	char troubles[512] = "";

	for (int t = 0; t < TROUBLES; t++)
		snprintf(troubles + strlen(troubles), sizeof(troubles) - strlen(troubles), " %d-%d",
			 (int)turn.from_ms[t], (int)turn.until_ms[t]);
	cr_assert_fail("round %u, event %d on %s of job %u at %d and %d, bystander %s, troubles%s: "
		       "%s after %d ms\n%s",
		       turn.number, turn.event, turn.victim->name, turn.job->id, (int)turn.event_ms,
		       (int)turn.sequel_ms, turn.bystander->name, troubles, what,
		       (int)ms_since(turn.began_ms), take_log());
}

static void make_sick(const struct host *host)
{
	turn.sick |= 1U << (host - site.hosts);
}

/* Half of the scripts go on after their step. */
static void end_program(int code)
{
	turn.job->step_failed = true;
	step_exit(turn.job, code == 143 || random_below(&seed, 2) ? code : 0);
}

static void lose_gpu(struct host *host)
{
	host_log_xid(host, (struct xid){.number = 79});
	host_set_health(host, VERDICT_FAULT, "GPU 0 is lost");
}

static void strike(void)
{
	if (turn.event < FAULTS)
		make_sick(turn.victim);
	if (turn.event == LOST_GPU || turn.event == HUNG_ON_XID)
		lose_gpu(turn.victim);
	if (turn.event == OWN_XID)
		host_log_xid(turn.victim, (struct xid){.number = 31});
	if (turn.event == LOST_GPU || turn.event == LATE_XID || turn.event == OWN_FAILURE ||
	    turn.event == OWN_XID) {
		step_crash(turn.job, turn.victim);
		end_program(1);
	}
	if (turn.event == SHUTDOWN) {
		step_terminate(turn.job, turn.victim);
		end_program(143);
	}
	if (turn.event == FROZEN)
		turn.victim->frozen = true;
	if (turn.event == BAD_MEMORY)
		host_set_health(turn.victim, VERDICT_RETIRE, "GPU 0 has a memory row to remap");
	if (turn.event == FINISH)
		step_exit(turn.job, 0);
}

static void follow_up(void)
{
	if (turn.event == LATE_XID)
		host_log_xid(turn.victim, (struct xid){.number = 48});
	if (turn.event == SHUTDOWN)
		turn.victim->slurmd_away = true;
}

/* A rack without jobs loses more GPUs at once than AlarmNodes allows. */
static void set_alarm(bool on)
{
	for (uint32_t n = 0; n <= ALARM_NODES; n++) {
		struct host *spare = host(site.host_count - n);

		make_sick(spare);
		if (on)
			lose_gpu(spare);
		else
			host_reboot(spare);
	}
}

static void set_trouble(enum trouble trouble, bool on)
{
	if (trouble == SRACKD_AWAY && on)
		srackd_kill();
	else if (trouble == SRACKD_AWAY)
		srackd_start();
	else if (trouble == SLURMCTLD_AWAY && on)
		site.slurmctld_away = true;
	else if (trouble == SLURMCTLD_AWAY)
		slurm_recover(turn.began_ms + turn.from_ms[trouble]);
	else if (trouble == SLURMD_AWAY)
		turn.bystander->slurmd_away = on;
	else if (trouble == ALARM)
		set_alarm(on);
	else if (trouble == CLOCK_STEP)
		now_set(now_ms(), now_wall_ms() + (on ? -120000 : 120000));
	else
		site_break_disk(on);
}

static void plan_troubles(void)
{
	static const uint32_t longest_ms[] = {
		[SRACKD_AWAY] = 45000, [SLURMCTLD_AWAY] = 70000, [SLURMD_AWAY] = 1500,
		[ALARM] = 20000,       [CLOCK_STEP] = 20000,	 [DISK_FULL] = 20000,
	};

	turn.over_ms = turn.sequel_ms;
	for (int t = 0; t < TROUBLES; t++) {
		if (random_below(&seed, t == ALARM ? 12 : 5))
			continue;
		turn.from_ms[t] = random_ms(5000);
		turn.until_ms[t] =
			turn.from_ms[t] + random_ms(random_below(&seed, 4) ? 1500 : longest_ms[t]);
		if (turn.until_ms[t] > turn.over_ms)
			turn.over_ms = turn.until_ms[t];
	}
}

static void plan_turn(void)
{
	uint32_t number = turn.number + 1;

	memset(&turn, 0, sizeof(turn));
	turn.number = number;
	turn.began_ms = now_ms();
	turn.event = (enum blow)random_below(&seed, EVENTS);
	turn.job = &site.jobs[random_below(&seed, JOBS)];
	do
		turn.victim = host(1 + random_below(&seed, site.host_count));
	while (turn.victim->job != turn.job);
	do
		turn.bystander = host(1 + random_below(&seed, 2 * RACK_NODES));
	while (turn.bystander == turn.victim && turn.event == SHUTDOWN);
	turn.event_ms = random_ms(3000);
	turn.sequel_ms = turn.event_ms + random_ms(3000);
	for (int j = 0; j < JOBS; j++)
		turn.runs[j] = site.jobs[j].run;
	plan_troubles();
}

static void check_harm(void)
{
	for (uint32_t n = 0; n < site.host_count; n++) {
		if (is_out(&site.hosts[n]) && !(turn.sick >> n & 1))
			fail_turn("a healthy node is out");
	}
	for (int j = 0; j < JOBS; j++) {
		bool is_hit = &site.jobs[j] == turn.job && turn.event < FAULTS;

		if (site.jobs[j].run > turn.runs[j] + is_hit)
			fail_turn("a job has run twice");
	}
}

static bool has_settled(void)
{
	if (turn.event >= FAULTS)
		return turn.job->state > JOB_SUSPENDED;
	return runs(turn.job, turn.runs[turn.job - site.jobs] + 1) && is_out(turn.victim);
}

static void play(void)
{
	for (int64_t at_ms = 0; at_ms <= turn.over_ms || !has_settled();
	     at_ms = ms_since(turn.began_ms)) {
		for (int t = 0; t < TROUBLES; t++) {
			if (turn.from_ms[t] &&
			    (at_ms == turn.from_ms[t] || at_ms == turn.until_ms[t]))
				set_trouble((enum trouble)t, at_ms == turn.from_ms[t]);
		}
		if (at_ms == turn.event_ms)
			strike();
		if (at_ms == turn.sequel_ms)
			follow_up();
		if (turn.event == SHUTDOWN && at_ms == turn.sequel_ms + POWER_OFF_MS)
			turn.victim->frozen = true;
		if (at_ms > LONGEST_ROUND_MS)
			fail_turn("the job is lost");
		/* A crash of srackd takes a few milliseconds. */
		now_set(turn.began_ms + at_ms, now_wall_ms() - (ms_since(turn.began_ms) - at_ms));
		site_tick();
		check_harm();
	}
}

static struct site_job new_job(void)
{
	struct site_job job = {.options.signal = SIGUSR1};

	if (random_below(&seed, 2))
		job = (struct site_job){
			.options = {.signal = SIGTERM, .after_saving = AFTER_SAVING_EXITS},
			.program = SAVES_AND_EXITS};
	return job;
}

static bool all_are_back(void)
{
	for (uint32_t n = 1; n <= site.host_count; n++) {
		if (is_out(host(n)) || host(n)->resting)
			return false;
	}
	return !alarm_is_raised();
}

static void repair(void)
{
	int64_t until_ms = now_ms() + LONGEST_ROUND_MS;

	/* For srackd to take the job's end amiss, if it will. */
	pass_seconds(turn.event < FAULTS ? 1 : 6);
	if (turn.event < FAULTS && turn.victim->job)
		fail_turn("the job is on the failed node again");
	if (turn.event < FAULTS)
		host_reboot(turn.victim);
	while (!all_are_back() && now_ms() < until_ms)
		site_tick();
	check_harm();
	if (!all_are_back())
		fail_turn("a repaired node stays out");
	if (turn.event >= FAULTS) {
		char *nodes = alloc_string(nodes_of(turn.job));

		resubmit(turn.job, nodes, new_job());
		free(nodes);
	}
	take_log();
}

static void soak(uint64_t first_seed)
{
	uint32_t faults = 0;

	seed = first_seed;
	site.journal_bytes = 20000;
	site_start(3, CONFIG);
	site.outside_train = ((1U << RACK_NODES) - 1) << 2 * RACK_NODES;
	submit("n[1-4]", new_job());
	submit("n[7-8]", new_job());
	submit("n[9-10]", new_job());
	while (faults < FAULTS_A_SEED) {
		plan_turn();
		play();
		repair();
		faults += turn.event < FAULTS;
	}
	cr_assert_geq(turn.number, FAULTS_A_SEED);
}

TestSuite(soak, .fini = site_stop);

Test(soak, seed_1)
{
	soak(1);
}

Test(soak, seed_2)
{
	soak(2);
}

Test(soak, seed_3)
{
	soak(3);
}

Test(soak, seed_4)
{
	soak(4);
}
