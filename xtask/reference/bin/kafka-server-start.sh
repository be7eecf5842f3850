#!/usr/bin/env bash
# Stands in for Kafka's launcher of this name. A daemon's output goes to the host's server.log.
. /srv/lab/hosts.sh
[ "$1" = -daemon ] || exec jvm kafka.Kafka "$@"
shift
jvm kafka.Kafka "$@" </dev/null >"$(log_of "$HOSTNAME")" 2>&1 &
echo $! >"/srv/hosts/$HOSTNAME/pid"
