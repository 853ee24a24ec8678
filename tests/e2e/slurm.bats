#!/usr/bin/env bats
# The Slurm script, against a real cluster of one node. Slurm can't be told to listen on loopback
# alone, so it runs in a network namespace that has nothing else.

load common
load defects

SLURM=$ROOT/scripts/fuzzbudget-slurm

in_cluster() {
    timeout 300 nsenter --target "$HOLDER" --net "${USER_NAMESPACE[@]}" "$@"
}

USER_NAMESPACE=()
((EUID == 0)) || USER_NAMESPACE=(--user --preserve-credentials)

setup_file() {
    local state=$BATS_FILE_TMPDIR/cluster as_user=()
    ((EUID == 0)) || as_user=(--map-current-user --keep-caps)
    export SLURM_CONF=$state/slurm.conf PATH=$PATH:/usr/sbin HOLDER
    mkdir -p "$state"/{control,node}
    cat >"$SLURM_CONF" <<END
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=$(id -un)
SlurmdUser=$(id -un)
AuthInfo=socket=$state/munge
StateSaveLocation=$state/control
SlurmdSpoolDir=$state/node
SlurmctldPidFile=$state/control.pid
SlurmdPidFile=$state/node.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MailProg=/bin/true
SelectType=select/cons_tres
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
NodeName=localhost NodeAddr=127.0.0.1 CPUs=4
PartitionName=all Nodes=ALL Default=YES
END
    head -c 128 /dev/urandom >"$state/key"
    # The holder is process 1 of a namespace, so every daemon and job ends with it. The second
    # address is for getaddrinfo, which resolves nothing on a host that has only 127.0.0.1.
    # shellcheck disable=SC2016
    unshare "${as_user[@]}" --net --pid --mount-proc --kill-child bash -ec '
        ip link set lo up
        ip address add 127.0.0.2/8 dev lo
        munged -F -f -S "$0/munge" --key-file "$0/key" --pid-file "$0/munge.pid" --seed-file "$0/seed" &
        until [[ -S $0/munge ]]; do sleep 0.1; done
        slurmctld -D &
        touch "$0/started"
        slurmd -D -N localhost' "$state" >"$state/log" 2>&1 </dev/null 3>&- &
    HOLDER=$!
    for _ in $(seq 60); do
        [[ ! -e $state/started || $(in_cluster sinfo -h -o %T) != idle ]] || return 0
        sleep 0.5
    done
    cat "$state/log"
    false
}

teardown_file() {
    kill -KILL "$HOLDER"
}

@test "shards as a job array; a failed task is named, and runs again alone" {
    plant in a b g
    mkdir -p "my parts/shards/2-of-3.json"
    run -125 in_cluster "$SLURM" triage 3 "my parts" --bytes 1M in -- "$DEFECTS" @@
    assert_output --partial "task 2 did not finish"
    rmdir "my parts/shards/2-of-3.json"
    run -1 in_cluster "$SLURM" retry 2 "my parts"
    run -1 fuzzbudget triage -o whole --bytes 1M in -- "$DEFECTS" @@
    assert_equal "$(stable_part "my parts")" "$(stable_part whole)"
}

@test "repeated campaigns as a job array, and their report" {
    mkdir seeds
    printf 'a\0' >seeds/seed
    AFL_NO_AFFINITY=1 AFL_BENCH_UNTIL_CRASH=1 run -1 in_cluster "$SLURM" fuzz 2 runs -i seeds --duration 1m -- "$DEFECTS-afl" @@
    ls runs/{1,2}/failures.json
    grep -q "2 campaigns" runs/report.html
}
