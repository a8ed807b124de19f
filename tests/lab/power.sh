# shellcheck shell=bash
# ./lab load, gpus and fault hang. tests/nvml/stand_in.c says what the files mean.

# Sets $gpu_folders for a list of nodes, such as n[0001-0016].
find_gpu_folders() {
	local node
	enter_lab
	gpu_folders=()
	for node in $(scontrol show hostnames "$1" 2>/dev/null); do
		[[ $node != */* && -d $LAB_DIR/hardware/$node/gpus ]] || die "the lab has no GPUs on a node named '$node'"
		gpu_folders+=("$LAB_DIR/hardware/$node/gpus")
	done
	((${#gpu_folders[@]})) || die "'$1' is not a list of nodes, such as n[0001-0016]"
}

# The files are written in place at one width, so that no reader finds half a number.
lab_load() {
	local folder gpu gpu_folders
	[[ $# == 2 && $2 =~ ^([0-9]{1,5})W?$ ]] || die "usage: ./lab load NODELIST WATTS; 0 is idle"
	local watts=$((10#${BASH_REMATCH[1]}))
	find_gpu_folders "$1"
	for folder in "${gpu_folders[@]}"; do
		for gpu in "${!GPU_DOMAINS[@]}"; do
			printf '%-5d\n' $watts 1<>"$folder/$gpu.load"
		done
	done
	for gpu in "${!GPU_DOMAINS[@]}"; do
		printf '%s\0' "${gpu_folders[@]/%//$gpu.spins}"
	done | xargs -0 rm -f
}

# spin_gpus NODELIST
spin_gpus() {
	local folder gpu gpu_folders
	find_gpu_folders "$1"
	for folder in "${gpu_folders[@]}"; do
		for gpu in "${!GPU_DOMAINS[@]}"; do
			: >"$folder/$gpu.spins"
		done
	done
}

lab_gpus() {
	local gpu_folders
	(($# == 1)) || die "usage: ./lab gpus NODELIST"
	locate_build
	find_gpu_folders "$1"
	printf '%s\n' "${gpu_folders[@]}" | "$BUILD_DIR/objects/tests/nvml/list_gpus"
}
