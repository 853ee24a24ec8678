# Making and entering Debian chroots. It needs root.

# bootstrap SUITE ROOT
bootstrap() {
    echo "Making a Debian $1 chroot in $2" >&2
    rm -rf --one-file-system "$2"
    mkdir -p "$2"
    debootstrap --variant=minbase "$1" "$2" ${MIRROR:+"$MIRROR"}
}

# A mirror that lags serves an expired index; the host's settings say whether that is accepted.
copy_apt_settings() {
    apt-config dump | sed -nE '/^Acquire::(Check-Valid-Until|Check-Date|https?::Proxy) /Ip' \
        >"$1/etc/apt/apt.conf.d/99host"
    echo force-unsafe-io >"$1/etc/dpkg/dpkg.cfg.d/unsafe-io" # a root that can be made again needs no fsync
    printf '#!/bin/sh\nexit 101\n' >"$1/usr/sbin/policy-rc.d" # installing starts no daemon
    chmod +x "$1/usr/sbin/policy-rc.d"
}

# enter ROOT FOLDER [NAME=VALUE]... COMMAND...: runs it in FOLDER, which is /checkout there.
# The mounts live in a namespace of their own, so none outlasts the command.
enter() {
    mkdir -p "$1"/{checkout,host}
    # shellcheck disable=SC2016
    unshare --mount sh -ec '
        mount --bind "$0" "$0"
        mount -t proc proc "$0/proc"
        mount --rbind /dev "$0/dev"
        mount --rbind /sys "$0/sys"
        mount --bind "$1" "$0/checkout"
        mount --bind -o ro /usr "$0/host"
        shift
        exec chroot "$0" env -i -C /checkout CI="${CI:-}" HOME=/root DEBIAN_FRONTEND=noninteractive \
            PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin "$@"' "$@"
}
