#!/bin/sh
# enter.sh ROOT FILE... -- COMMAND...
#
# Runs COMMAND in a Debian 13 system, in a scratch folder that holds copies of the FILEs. The system is made in the
# folder ROOT, unless an earlier run finished it. Start this as root under `unshare --mount`, so that every mount
# ends with the script.
set -eu
root=$1
shift

make_root() {
    # The host's own Debian mirror. Ubuntu has none, and debootstrap then uses its default.
    # shellcheck disable=SC2016 # apt expands this, not the shell.
    mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' | grep -m 1 '^http' || true)
    eval "$(apt-config shell http_proxy Acquire::http::Proxy https_proxy Acquire::https::Proxy)"
    export http_proxy https_proxy

    # Nothing is mounted yet, so this removes only what a broken-off run left.
    rm -rf --one-file-system "$root"
    mkdir -p "$root"
    debootstrap --variant=minbase trixie "$root" ${mirror:+"$mirror"}
    mkdir "$root/scratch"
    touch "$root/.complete"
}

umask 022
[ -e "$root/.complete" ] || make_root

# apt reaches the mirror as the host's does. A proxy's address may hold a password.
cp -L /etc/resolv.conf /etc/hosts "$root/etc/"
(
    umask 077
    apt-config dump Acquire::http Acquire::https Acquire::Check-Date Acquire::Check-Valid-Until \
        >"$root/etc/apt/apt.conf.d/90host"
)

mount --rbind /dev "$root/dev"
mount --rbind /proc "$root/proc"
mount -t tmpfs tmpfs "$root/scratch"
while [ "$1" != -- ]; do
    cp -R "$1" "$root/scratch/"
    shift
done
shift
exec chroot "$root" env -i -C /scratch HOME=/scratch LANG=C.UTF-8 PATH=/usr/sbin:/usr/bin \
    ${http_proxy:+"http_proxy=$http_proxy"} ${https_proxy:+"https_proxy=$https_proxy"} "$@"
