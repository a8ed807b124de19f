# shellcheck shell=bash
# The disks and kernels of ./lab site: Debian 13 with its Slurm, and the packages of this tree.

readonly SITE_CACHE=$LAB_CACHE/site
readonly SITE_PACKAGES=(systemd-sysv dbus iproute2 openssh-server procps munge slurmd slurmctld slurm-client
	slurm-wlm-jwt-plugin python3-mpi4py libcriterion3)
readonly SITE_MODULES=(virtio_pci virtio_blk virtio_net virtio_rng crc32c_generic ext4 9pnet_virtio 9p)

# Only in a user namespace of its own does the kernel learn to run arm64 programs.
with_emulation() {
	python3 "$LAB_ROOT/tests/site/emulated.py" "$@"
}

# inside ROOT COMMAND...: its mounts end with it.
inside() {
	# shellcheck disable=SC2016 # for the inner shell
	with_emulation sh -ec 'for kept in proc dev; do mount --rbind /$kept "$1/$kept"; done; exec chroot "$@"' \
		inside "$1" env -i PATH=/usr/sbin:/usr/bin HOME=/root DEBIAN_FRONTEND=noninteractive LC_ALL=C.UTF-8 "${@:2}"
}

# bootstrap ROOT ARCHITECTURES PACKAGE...
bootstrap() {
	local mirror packages
	mirror=$(debian_mirror) packages=$(IFS=, && echo "${*:3}")
	[[ -n $mirror ]] || die "set LAB_MIRROR to the address of a Debian mirror"
	rm -rf "$1"
	# It gives sh a descriptor's number, which must have one digit; so it inherits none from bats.
	with_emulation mmdebstrap --mode=root --skip=check/qemu --variant=apt --architectures="$2" --include="$packages" \
		--aptopt='APT::Get::Assume-Yes "true"' --aptopt='APT::Install-Recommends "false"' \
		--dpkgopt=force-unsafe-io --dpkgopt='path-exclude=/usr/share/locale/*' --skip=cleanup/apt/lists \
		"$SLURM_SUITE" "$1" "deb $mirror $SLURM_SUITE main" "deb-src $mirror $SLURM_SUITE main" \
		3>&- 4>&- 5>&- 6>&- 7>&- 8>&- 9>&-
	printf '#!/bin/sh\nexit 101\n' | install -m 755 /dev/stdin "$1/usr/sbin/policy-rc.d"
	cp /etc/hosts "$1/etc"
}

# once NAME COMMAND...: runs it unless the cache has its result.
once() (
	exec 9>"$SITE_CACHE/$1.lock"
	flock 9
	[[ ! -e $SITE_CACHE/$1.complete ]] || exit 0
	say "Preparing $1 (once)"
	logged "$SITE_CACHE/$1.log" "${@:2}"
	touch "$SITE_CACHE/$1.complete"
)

copy_tree() {
	rm -rf "$1/tree"
	mkdir "$1/tree"
	git -C "$LAB_ROOT" ls-files -co --exclude-standard -z | tar -C "$LAB_ROOT" --null --ignore-failed-read -cT - | tar -xC "$1/tree"
}

# Slurm's headers, as configured here, serve for both architectures.
make_builder() {
	local root=$SITE_CACHE/builder-$1 cross=()
	[[ $1 == amd64 ]] || cross=(crossbuild-essential-"$1")
	bootstrap "$root" "$(printf '%s\n' amd64 "$1" | uniq | paste -sd,)" build-essential ccache "${cross[@]}" "libcriterion-dev:$1"
	copy_tree "$root"
	inside "$root" bash -ec "apt-get build-dep -a $1 /tree/
		cd / && apt-get source slurm-wlm && mv slurm-wlm-*/ slurm && cd slurm
		./configure --disable-debug --enable-multiple-slurmd --without-munge"
}

# Leaves the packages, the stand-in NVML and, for arm64, the unit tests in the builder's /tree.
build_packages() {
	local root=$SITE_CACHE/builder-$1 host='' units=''
	[[ $1 == amd64 ]] || host=--host=aarch64-linux-gnu units='tests/unit/unit tests/unit/daemon'
	copy_tree "$root"
	inside "$root" bash -ec "cd /tree && apt-get build-dep -a $1 ./ && autoreconf --install
		PATH=/usr/lib/ccache:\$PATH
		./configure $host --with-slurm-source=/slurm --enable-werror CFLAGS=-O1
		make deb DEB_FLAGS=-a$1
		make -j$(nproc) tests/nvml/libnvidia-ml.la $units"
}

# The initrd loads all the modules that a machine needs, so its disk has none.
make_kernel() {
	local root=$SITE_CACHE/root-$1 files=$SITE_CACHE/root-$1/tmp/files initrd=$SITE_CACHE/initrd.d version module
	inside "$root" bash -ec "cd /tmp && apt-get download busybox-static \
		\$(apt-cache depends linux-image-$1 | awk '\$1 == \"Depends:\" && /linux-image/ { print \$2 }')"
	for module in "$root"/tmp/*.deb; do
		dpkg-deb -x "$module" "$files"
	done
	[[ -e $files/lib ]] || ln -s usr/lib "$files/lib"
	version=$(basename "$files"/lib/modules/*)
	depmod -b "$files" "$version"
	rm -rf "$initrd"
	mkdir -p "$initrd"/{dev,root}
	modprobe -d "$files" -S "$version" --show-depends -a "${SITE_MODULES[@]}" | awk '$1 == "insmod" && !seen[$2]++ { print $2 }' |
		while read -r module; do
			xzcat "$module" >"$initrd/$(basename "$module" .xz)"
			basename "$module" .xz
		done >"$initrd/modules"
	cp "$files/usr/bin/busybox" "$LAB_ROOT/tests/site/init" "$initrd"
	(cd "$initrd" && find . | cpio --quiet -o -H newc) >"$SITE_CACHE/initrd-$1"
	cp "$files/boot/vmlinuz-$version" "$SITE_CACHE/kernel-$1"
	rm -rf "$initrd" "$files" "$root"/tmp/*.deb
}

make_root() {
	local root=$SITE_CACHE/root-$1
	bootstrap "$root" "$1" "${SITE_PACKAGES[@]}"
	inside "$root" bash -ec 'useradd --uid 1000 --create-home --shell /bin/bash trainer
		systemctl disable slurmd slurmctld munge
		systemctl mask systemd-logind getty.target timers.target systemd-update-done ldconfig
		sed -i "s/^UsePAM.*/UsePAM no/" /etc/ssh/sshd_config
		usermod -p "*" trainer; usermod -p "*" root; rm /etc/hostname'
	make_kernel "$1"
}

# It installs the packages as the README does. An arm64 machine is a compute node only.
make_disk() {
	local root=$SITE_CACHE/root-$1 tree=$SITE_CACHE/builder-$1/tree install
	install=$(sed -n 's/^sudo \(apt-get install .\/slurm-nvl72.*\)/\1/p' "$LAB_ROOT/README.md")
	[[ $1 == amd64 ]] || install=${install% *}
	cp "$tree"/slurm-nvl72-*.deb "$root/tmp"
	inside "$root" bash -ec "cd /tmp && $install --reinstall && rm ./*.deb && apt-get clean"
	install -m 644 "$tree/tests/nvml/.libs/libnvidia-ml.so.1" "$root/usr/lib"
	[[ $1 == amd64 ]] || install "$tree"/tests/unit/{unit,daemon} "$root/opt"
	install -m 644 "$LAB_ROOT/tests/site/join-site.service" "$root/etc/systemd/system"
	ln -sf ../join-site.service "$root/etc/systemd/system/multi-user.target.wants"
	mkdir -p "$root/shared"
	rm -f "$SITE_CACHE/disk-$1"
	mkfs.ext4 -q -d "$root" "$SITE_CACHE/disk-$1" 4G
}

tree_checksum() {
	(cd "$LAB_ROOT" && git ls-files -co --exclude-standard common plugins tools debian etc m4 tests/unit tests/nvml \
		configure.ac Makefile.am tests/site/join-site.service | xargs cat | cksum | cut -d' ' -f1)
}

ensure_images() {
	local architecture sum
	sum=$(tree_checksum)
	mkdir -p "$SITE_CACHE"
	for architecture in amd64 arm64; do
		once "builder-$architecture" make_builder $architecture
		once "root-$architecture" make_root $architecture
		find "$SITE_CACHE" -maxdepth 1 -name "*-$architecture-*" ! -name "*-$sum.*" -delete
		once "packages-$architecture-$sum" build_packages $architecture
		once "disk-$architecture-$sum" make_disk $architecture
	done
}
