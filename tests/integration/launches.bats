#!/usr/bin/env bats
# Restarts whose launch fails; each test has its own cluster.

load helpers
load small

setup() {
	GATES=$BATS_TEST_TMPDIR
	cat >"$GATES/prolog" <<END
#!/bin/sh
[ ! -e "$GATES/\$SLURMD_NODENAME.slow" ] || /bin/sleep 65
while [ -e "$GATES/\$SLURMD_NODENAME.closed" ]; do /bin/sleep 0.1; done
[ ! -e "$GATES/\$SLURMD_NODENAME.broken" ]
END
	chmod 755 "$GATES/prolog"
}

teardown() {
	show_cluster
	stop_lab
}

# prepare RACKS [UP OPTION...]: a job on n[01-04].
prepare() {
	start_small_lab "$1" --slurm-conf "Prolog=$GATES/prolog" "${@:2}"
	training 4
	end=$(job_field "$job" EndTime)
}

takes_the_second_spare() {
	rival=$(occupy -N1 --priority=1000000)
	touch "$GATES/n05.broken"
	set_down n02
	runs_again "$job" 2
	same "$(nodes_of "$job") $(job_field "$job" EndTime)" "n[01,03-04,06] $end"
	same "$(run_field "$job" 2 3) $(run_field "$job" 2 4)" "1 n02=n06"
	same "$(nodes_out)" "n[02,05]"
	is PENDING "$rival"
}

@test "the Prolog fails on the spare, at the first step" {
	prepare 1
	takes_the_second_spare
}

@test "the Prolog fails on the spare after more than a minute" {
	prepare 1 --slurm-conf PrologFlags=Alloc
	touch "$GATES/n05.slow"
	PATIENCE=150 takes_the_second_spare
}

@test "the Prolog fails on the spare, with PrologFlags=Alloc; MaxBatchRequeue counts for one failover" {
	prepare 1 --slurm-conf PrologFlags=Alloc --slurm-conf MaxBatchRequeue=2
	takes_the_second_spare

	scontrol update nodename=n02,n05 state=resume
	eventually prints_nothing sinfo -h -t no_respond -o %N
	touch "$GATES/n02.broken"
	set_down n03
	is_held() { [[ $(job_field "$job" PriorityLong) == 0 ]] && holding ""; }
	eventually is_held
	same "$(job_field "$job" RestartCnt) $(nodes_out)" "5 n[02-03,05]"
}

@test "a Prolog that fails wherever the job goes does not drain rack after rack" {
	prepare 3 --slurm-conf PrologFlags=Alloc
	touch "$GATES"/n{01..18}.broken
	set_down n02
	eventually logged_by_controller "failover of JobId=$job given up .* Prolog"
	same "$(job_field "$job" PriorityLong)" 0
	same "$(sinfo -h -n 'n[13-18]' -o %T)" idle
}

@test "a spare whose slurmd has died is passed over; so is a batch host that dies at the launch" {
	make_gate "$GATES" controller
	prepare 1 --slurm-conf "PrologSlurmctld=$GATES/controller" --slurm-conf MessageTimeout=5
	lab crash n05
	set_down n02
	runs_again "$job" 1
	same "$(nodes_of "$job")" "n[01,03-04,06]"

	lab start n05
	lab repair n02
	touch "$GATES/controller.closed"
	set_down n03
	eventually is CONFIGURING "$job"
	freeze n01
	rm "$GATES/controller.closed"
	runs_again "$job" 3
	same "$(nodes_of "$job")" "n[02,04-06]"
}

@test "a spare that is up goes before one that is powered down" {
	prepare 1 --slurm-conf SuspendProgram=/bin/true --slurm-conf ResumeProgram=/bin/true \
		--slurm-conf SuspendTime=60000 --slurm-conf SuspendTimeout=1 \
		--slurm-conf SlurmctldParameters=power_save_interval=1
	scontrol update nodename=n05 state=power_down
	is_asleep() { [[ $(sinfo -h -n n05 -o %T) == idle~ ]]; }
	eventually is_asleep
	set_down n02
	runs_again "$job" 1
	same "$(nodes_of "$job")" "n[01,03-04,06]"
}

@test "a restart whose launch a reconfigure has dropped is launched again, on the same nodes" {
	prepare 1 --slurm-conf PrologFlags=Alloc,DeferBatch --slurm-conf BatchStartTimeout=2 \
		--slurm-conf MessageTimeout=5
	rival=$(occupy -N2 --priority=1000000)
	touch "$GATES/n05.closed"
	set_down n02
	awaits_prolog() { same "$(job_field "$job" RestartCnt) $(job_field "$job" Reason)" "1 Prolog"; }
	eventually awaits_prolog
	reconfigure
	rm "$GATES/n05.closed"
	runs_again "$job" 2
	same "$(nodes_of "$job") $(job_field "$job" EndTime)" "n[01,03-05] $end"
	same "$(run_field "$job" 2 3) $(run_field "$job" 2 4) $(nodes_out)" "1 n02=n05 n02"
	is PENDING "$rival"
}

@test "a step that a restarted slurmctld has put off begins once the spare has registered" {
	start_small_lab 1
	job=$(sbatch --parsable -N4 --gpus-per-node=4 -o "$LAB_DIR/jobs/%j.out" --wrap "
		touch $GATES/run.\${SLURM_RESTART_COUNT:-0}
		until [ -e $GATES/go ]; do sleep 0.1; done
		srun true")
	eventually test -e "$GATES/run.0"
	set_down n02
	eventually test -e "$GATES/run.1"
	reconfigure
	freeze n05
	lab crash slurmctld
	lab start slurmctld
	touch "$GATES/go"
	is_put_off() { contains "$(scontrol show step)" State=PENDING; }
	eventually is_put_off
	lab repair n05
	eventually is COMPLETED "$job"
}
