# Sourced: makes the hosts of the reference cluster and runs Kafka on them.
# Each is a folder under /srv/hosts. /srv/cluster.sh, written from the cluster file, names them.

CLUSTER_ID=a2RyaWxsLXJlZmVyZW5jZQ
CONTROLLER_ID=9000

# make_host HOST NUMBER
make_host() {
    local home
    mkdir -p "/srv/hosts/$1"/{var/lib,tmp}
    echo "127.0.$(($2 / 256 + 1)).$(($2 % 256)) $1" >>/srv/addresses
    for home in /srv/hosts/*; do
        sed "s/ ${home##*/}\$/& localhost/" /srv/addresses >"$home/hosts"
    done
}

# node_properties ROLE ID LISTENER LOG_DIRS
node_properties() {
    cat - /srv/shared.properties <<END
process.roles=$1
node.id=$2
listeners=$3
log.dirs=$4
controller.quorum.voters=$CONTROLLER_ID@controller:9093
controller.listener.names=CONTROLLER
# Few threads, little memory, no JMX and no idle metadata records, so that several clusters fit on a small machine.
num.io.threads=1
num.network.threads=1
group.coordinator.threads=1
background.threads=2
log.cleaner.dedupe.buffer.size=2097152
metadata.max.idle.interval.ms=0
metric.reporters=
metrics.jmx.exclude=.*
END
}

make_controller() {
    make_host controller $CONTROLLER_ID
    mount -t tmpfs disk /srv/hosts/controller/var/lib
    node_properties controller $CONTROLLER_ID CONTROLLER://controller:9093 /var/lib/metadata \
        >/srv/hosts/controller/server.properties
}

# make_broker ID HOST RACK PROFILE DISK_BYTES LOG_DIR...
make_broker() {
    local id=$1 host=$2 rack=$3 profile=$4 disk=$5 home=/srv/hosts/$2
    shift 5
    make_host "$host" "$id"
    echo "$id" >"$home/id"
    echo "$profile" >"$home/profile"
    printf '%s\n' "$@" >"$home/log-dirs"
    for dir; do
        mkdir -p "$home$dir"
        mount -t tmpfs -o "size=$disk,mode=755" disk "$home$dir"
    done
    {
        node_properties broker "$id" "PLAINTEXT://$host:9092" "$(paste -sd, "$home/log-dirs")"
        [ -z "$rack" ] || echo "broker.rack=$rack"
    } >"$home/server.properties"
}

# The hosts of the brokers with this profile; with none, those that run from the start.
profile_hosts() {
    grep -lx "${1-}" /srv/hosts/*/profile | cut -d/ -f4
}

signal() {
    kill "-$1" "$(cat "/srv/hosts/$2/pid")"
}

is_running() {
    signal 0 "$1" 2>/dev/null
}

# end SIGNAL HOST
end() {
    is_running "$2" || return 0
    signal "$1" "$2"
    while is_running "$2"; do sleep 0.3; done
}

# Starts a node, formatting its disks if they are empty.
launch() {
    is_running "$1" && return
    : >"/srv/hosts/$1/server.log"
    on-host "$1" jvm Node $CLUSTER_ID "/srv/hosts/$1/server.properties" \
        </dev/null >>"/srv/hosts/$1/server.log" 2>&1 &
    echo $! >"/srv/hosts/$1/pid"
}

# Waits until a node has started, and fails with the end of its log if it cannot.
await() {
    until grep -qs 'Kafka Server started' "/srv/hosts/$1/server.log"; do
        is_running "$1" || { tail -n 30 "/srv/hosts/$1/server.log" >&2 && return 1; }
        sleep 0.5
    done
}

running_brokers() {
    local home host
    for home in /srv/hosts/*/id; do
        host=$(cut -d/ -f4 <<<"$home")
        if is_running "$host"; then echo "$host:9092"; fi
    done | paste -sd,
}

# load REGEX BYTES_PER_SECOND: replaces the steady producer of each matching topic.
load() {
    while read -r topic record_size _; do
        if [ -f "/srv/load/$topic" ]; then kill "$(cat "/srv/load/$topic")" && rm "/srv/load/$topic"; fi
        [ "$2" = 0 ] && continue
        jvm Traffic "$(running_brokers)" "$topic" "$record_size" "$2" </dev/null >>/srv/load.log 2>&1 &
        echo $! >"/srv/load/$topic"
    done < <(grep -E "^($1) " /srv/topics)
}
