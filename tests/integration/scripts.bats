#!/usr/bin/env bats
# The example Prolog and Epilog of etc/, with stand-ins for systemctl and dcgmi.

load helpers
load small

setup_file() {
	locate_slurm
	export SCRIPTS=$BATS_FILE_TMPDIR HEADERS=$SLURM_SOURCE
	for name in systemctl dcgmi; do
		cat >"$SCRIPTS/$name" <<END
#!/bin/sh
echo "\$SLURMD_NODENAME" >>"$SCRIPTS/$name.\$SLURM_SCRIPT_CONTEXT"
END
	done
	cat >"$SCRIPTS/script" <<END
#!/bin/sh -e
export SCRIPT_PATH=$SCRIPTS:$SLURM_PREFIX/bin:/usr/bin:/bin IMEX_NODES_FILE=$SCRIPTS/\$SLURMD_NODENAME.cfg
[ "\$SLURM_SCRIPT_CONTEXT" != prolog_slurmd ] || $ROOT/etc/imex-prolog.example
$ROOT/etc/gpu-test.example
END
	chmod 755 "$SCRIPTS"/{systemctl,dcgmi,script}
	start_small_lab 2 --slurm-conf "Prolog=$SCRIPTS/script" --slurm-conf "Epilog=$SCRIPTS/script" --slurm-conf PrologFlags=Alloc
}

teardown() {
	reset_lab
}

teardown_file() {
	stop_lab
}

forget_calls() {
	rm -f "$SCRIPTS"/*_slurmd
}

# called PROGRAM prolog|epilog NODES
called() {
	[[ $(sort "$SCRIPTS/$1.$2_slurmd" | xargs) == "$3" ]] 2>/dev/null
}

@test "a failover restarts IMEX with the spare in its list, and tests only the nodes that leave or join" {
	forget_calls
	training 4
	called dcgmi prolog "n01 n02 n03 n04"
	forget_calls
	scontrol update nodename=n02 state=drain reason=test
	scontrol requeue "$job"
	runs_again "$job" 1
	called systemctl prolog "n01 n03 n04 n05"
	same "$(cat "$SCRIPTS"/n0[1345].cfg | xargs -n4 | uniq -c | xargs)" "4 n01 n03 n04 n05"
	called dcgmi prolog n05
	called dcgmi epilog n02

	forget_calls
	scancel -s HUP "$job"
	eventually called dcgmi epilog "n01 n03 n04 n05"
}

@test "the nodes of a failover that has given up are tested again" {
	training 4 -x 'n[05-12]'
	scontrol update nodename=n02 state=drain reason=test
	scontrol requeue "$job"
	eventually logged_by_controller "failover of JobId=$job given up"
	forget_calls
	scontrol update nodename=n02 state=resume
	scontrol update "job=$job" starttime=now
	runs_again "$job" 1
	called dcgmi prolog "n01 n02 n03 n04"
}

@test "a user cannot name survivors" {
	cat >"$BATS_TEST_TMPDIR/forger.c" <<'END'
#include <slurm/spank.h>
SPANK_PLUGIN(forger, 1);
int slurm_spank_init_post_opt(spank_t spank, int argc, char **argv)
{
	return spank_job_control_setenv(spank, "NVL72_SURVIVORS", "n[01-12]", 1);
}
END
	cc -shared -fPIC -I"$HEADERS" -o "$BATS_TEST_TMPDIR/forger.so" "$BATS_TEST_TMPDIR/forger.c"
	echo "required $BATS_TEST_TMPDIR/forger.so" >"$BATS_TEST_TMPDIR/plugstack.conf"
	cp "$SLURM_CONF" "$BATS_TEST_TMPDIR"
	forget_calls
	SLURM_CONF=$BATS_TEST_TMPDIR/slurm.conf sbatch -Q --wait -w n01 -o /dev/null --wrap true
	called dcgmi prolog n01
}
