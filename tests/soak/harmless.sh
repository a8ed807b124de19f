#!/usr/bin/env bash
# harmless.sh [SECONDS [SEED]]: hardware does what it does in boots and maintenance, and GPUs are
# dimmed. No node may be taken out. tests/nvml/stand_in.c says what the files mean.
set -euo pipefail

# shellcheck source=tests/soak/soak.sh
. "$(dirname "$0")/soak.sh"
# shellcheck source=tests/lab/hardware.sh
. "$SOAK_DIR/../lab/hardware.sh"

duration=${1:-600}
RANDOM=${2:-1}

# Its port comes up late, and its GPUs join their domain later still.
boot() {
	local folder gpu
	folder=$(hardware_of "$1")
	"$lab" crash "$1"
	set_port "$1" '1: DOWN'
	for gpu in 0 1 2 3; do
		: >"$folder/gpus/$gpu.joining"
	done
	echo "btime $EPOCHSECONDS" >"$folder/proc/stat"
	sleep $((RANDOM % 10))
	"$lab" start "$1"
	sleep $((RANDOM % 20))
	set_port "$1" '4: ACTIVE'
	sleep $((RANDOM % 60))
	rm "$folder"/gpus/*.joining
}

reload_gpu_driver() {
	local gpus
	gpus=$(hardware_of "$1")/gpus
	: >"$gpus/unloaded"
	sleep $((5 + RANDOM % 60))
	: >"$gpus/0.joining"
	rm "$gpus/unloaded"
	sleep $((RANDOM % 30))
	rm "$gpus/0.joining"
}

reload_nic_driver() {
	local nic away
	nic=$(hardware_of "$1")/sys/class/infiniband/mlx5_0 away=$(hardware_of "$1")/unloaded_nic
	mv "$nic" "$away"
	echo '1: DOWN' >"$away/ports/1/state"
	echo 0 >"$away/ports/1/counters/link_downed"
	sleep $((2 + RANDOM % 40))
	mv "$away" "$nic"
	sleep $((RANDOM % 20))
	set_port "$1" '4: ACTIVE'
}

# The counters start high, so each step down is a wrap or a reset.
lower_counters() {
	local folder file
	folder=$(hardware_of "$1")
	for file in "$folder/gpus/0.recoveries" "$folder/$FIRST_PORT/counters/link_downed"; do
		echo $(($(<"$file") / 2)) >"$file.new"
		mv "$file.new" "$file"
	done
	sleep 15
}

dim() {
	srack power --limit=$((9 + RANDOM % 4))kW --for=20s r1 >/dev/null 2>&1
	sleep 30
}

# keep_doing NODE DEED...
keep_doing() {
	local deeds=("${@:2}") deed
	while ((SECONDS < end)); do
		deed=${deeds[RANDOM % ${#deeds[@]}]}
		"$deed" "$1"
		echo "$deed" >>"$LAB_DIR/deeds"
		sleep $((3 + RANDOM % 15))
	done
}

new_soak_dir
printf '%s\n' 'BlockName=r1 Nodes=n[01-06]' 'BlockName=r2 Nodes=n[07-12]' BlockSizes=1 >"$LAB_DIR/racks.conf"
start_soak --topology "$LAB_DIR/racks.conf" --conf 'SliceNodes=4 NodeOverhead=0' --conf 'RackName=r1 Limit=30kW'
for node in $(hostnames 'n[01-12]'); do
	"$lab" crash "$node"
	echo 4294967295 >"$(hardware_of "$node")/gpus/0.recoveries"
	echo 255 >"$(hardware_of "$node")/$FIRST_PORT/counters/link_downed"
	"$lab" start "$node"
done
job=$(train -w 'n[01-04]' --time=$((duration / 60 + 10)))
wait_until 120 tasks_started "$job" 0 4 || die "the job did not start"
"$lab" load 'n[01-04]' 1100

end=$((SECONDS + duration)) workers=()
for node in $(hostnames 'n[01-12]') r1; do
	case $node in
	r1) deeds=(dim) ;;
	n0[1-4]) deeds=(lower_counters) ;;
	*) deeds=(boot reload_gpu_driver reload_nic_driver lower_counters) ;;
	esac
	seed=$RANDOM
	(RANDOM=$seed && keep_doing "$node" "${deeds[@]}") &
	workers+=($!)
done
for worker in "${workers[@]}"; do
	wait "$worker"
done

echo "$duration s: $(sort "$LAB_DIR/deeds" | uniq -c | xargs)"
all_are_well() { json_has '[.nodes[].state] | unique == ["ok"]' srack nodes --json; }
wait_until 120 all_are_well || die "nodes are not well: $(srack nodes)"
[[ $(job_field "$job" State)/$(latest_run "$job") == RUNNING/0 ]] || die "the job was disturbed: $(srack events)"
json_has '[.events[].event] | any(. == "power_dim") and all(startswith("power_"))' \
	srack events --json --last=10000 || die "srackd did more, or less, than dim: $(srack events --last=10000)"
echo "no failover, no verdict and no node out"
