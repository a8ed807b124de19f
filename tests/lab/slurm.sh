# shellcheck shell=bash
# Builds Slurm from Debian's source package, once, into the lab's cache.

readonly SLURM_SUITE=trixie

# The Debian mirror that this host's apt already uses.
debian_mirror() {
	# shellcheck disable=SC2016 # apt expands these fields, not the shell
	apt-get indextargets --no-release-info --format '$(REPO_URI) $(RELEASE) $(COMPONENT)' |
		awk '$3 == "main" && $2 !~ /security|\// && $1 !~ /security/ && $1 ~ /debian/ { print $1; exit }'
}

# Unpacks the source package as $1/source. apt runs on a private configuration, so this needs no
# root and leaves the host's package lists alone.
fetch_slurm() {
	local dir=$1 mirror
	mirror=$(debian_mirror)
	[[ -n $mirror ]] ||
		die "apt knows no Debian mirror; build Slurm yourself and set SLURM_PREFIX and SLURM_SOURCE"
	mkdir -p "$dir"/apt/{lists/partial,cache,parts} "$dir/download"
	echo "deb-src [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $SLURM_SUITE main" \
		>"$dir/apt/sources.list"
	local apt=(apt-get -q -o "Dir::Etc::SourceList=$dir/apt/sources.list"
		-o "Dir::Etc::SourceParts=$dir/apt/parts" -o "Dir::State::Lists=$dir/apt/lists"
		-o "Dir::Cache=$dir/apt/cache" -o "APT::Sandbox::User=$(id -un)" -o Acquire::Retries=3)
	"${apt[@]}" update
	(cd "$dir/download" && "${apt[@]}" source --download-only slurm-wlm)
	dpkg-source -x "$dir"/download/*.dsc "$dir/source"
	rm -rf "$dir/apt" "$dir/download"
}

compile_slurm() {
	local dir=$1
	cd "$dir/source" || return
	# Debian's patches touch the autotools inputs; the shipped outputs still serve.
	find . -name aclocal.m4 -exec touch {} +
	find . \( -name configure -o -name Makefile.in -o -name config.h.in \) -exec touch {} +
	./configure --prefix="$dir/prefix" --enable-multiple-slurmd --disable-debug --disable-static \
		--disable-slurmrestd --disable-sview --disable-x11 --disable-dependency-tracking \
		--without-nvml --without-hdf5 --without-lua CFLAGS='-O1 -g1'
	make -j"$(nproc)" -C src install
	make install-pkgincludeHEADERS
}

# Sets SLURM_PREFIX and SLURM_SOURCE, building Slurm first unless the caller named one.
ensure_slurm() {
	locate_slurm
	[[ $SLURM_PREFIX == "$LAB_CACHE/slurm/prefix" ]] || return 0
	local dir=$LAB_CACHE/slurm
	mkdir -p "$LAB_CACHE"
	(
		flock 9
		[[ -e $dir/complete ]] && exit
		rm -rf "$dir"
		mkdir -p "$dir"
		say "Building Slurm from Debian's source package (once, about five minutes on two cores)"
		logged "$dir/fetch.log" fetch_slurm "$dir"
		logged "$dir/build.log" compile_slurm "$dir"
		touch "$dir/complete"
	) 9>"$LAB_CACHE/slurm.lock"
}
