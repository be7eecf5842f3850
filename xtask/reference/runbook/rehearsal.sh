# Typed at kdrill's prompt, a line at a time: drain broker 4, stop it and unregister it.
echo '{"version":1,"topics":[{"topic":"orders"}]}' > topics.json
kafka-reassign-partitions --generate --topics-to-move-json-file topics.json --broker-list 1,2,3 | sed -n 2p > now.json
jq -c '.partitions |= map(select(.replicas | index(4)) | del(.log_dirs) | .replicas |= map(if . == 4 then 1 else . end))' now.json > plan.json
rehearse plan.json --throttle 2000000 && kafka-reassign-partitions --execute --reassignment-json-file plan.json --throttle 2000000
while kafka-reassign-partitions --verify --reassignment-json-file plan.json | grep -q 'in progress'; do sleep 5; done
kafka-leader-election --election-type preferred --all-topic-partitions
ssh broker-4 systemctl stop kafka
kafka-cluster unregister --id 4
