# For `promtool test rules`. In each case node "a" is in trouble and node "b" is well.
rule_files: [../../packaging/alerts.yml]
evaluation_interval: 1m

tests:
  - name: a node goes down, and then the last
    interval: 1m
    input_series:
      - {series: 'up{job="rowboat", instance="a"}', values: 1 1 0x10}
      - {series: 'up{job="rowboat", instance="b"}', values: 1x7 0x4}
    alert_rule_test:
      - {eval_time: 3m, alertname: RowboatNodeDown, exp_alerts: []}
      - eval_time: 4m
        alertname: RowboatNodeDown
        exp_alerts:
          - exp_labels: {severity: warning, job: rowboat, instance: a}
            exp_annotations: {summary: Prometheus cannot scrape a.}
      - {eval_time: 7m, alertname: RowboatAllNodesDown, exp_alerts: []}
      - eval_time: 10m
        alertname: RowboatAllNodesDown
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: Prometheus cannot scrape any node.}

  - name: one node of a cluster is out of reach, and then the other
    interval: 1m
    input_series:
      - {series: 'rowboat_peer_up{instance="b", peer="a", peer_cluster="west"}', values: 0x10}
      - {series: 'rowboat_peer_up{instance="b", peer="c", peer_cluster="west"}', values: 1x6 0x3}
    alert_rule_test:
      - {eval_time: 6m, alertname: RowboatClusterUnreachable, exp_alerts: []}
      - eval_time: 6m
        alertname: RowboatPeerUnreachable
        exp_alerts:
          - exp_labels: {severity: warning, peer: a}
            exp_annotations: {summary: a is out of reach of 1 node(s).}
      - eval_time: 9m
        alertname: RowboatClusterUnreachable
        exp_alerts:
          - exp_labels: {severity: critical, peer_cluster: west}
            exp_annotations: {summary: No node hears any node of west.}

  - name: one election is no trouble, but many are
    interval: 1m
    input_series:
      - {series: 'rowboat_raft_has_leader{instance="a"}', values: 0x10}
      - {series: 'rowboat_raft_has_leader{instance="b"}', values: 1x6 0 1 1 1}
      - {series: 'rowboat_raft_term{instance="a"}', values: 2+1x10}
      - {series: 'rowboat_raft_term{instance="b"}', values: 2x6 9x3}
    alert_rule_test:
      - eval_time: 7m
        alertname: RowboatNoLeader
        exp_alerts:
          - exp_labels: {severity: critical, instance: a}
            exp_annotations: {summary: a has no leader.}
      - eval_time: 8m
        alertname: RowboatFrequentElections
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations: {summary: a saw 8 elections in 15 minutes.}

  - name: only a leader's view of the lag counts
    interval: 1m
    input_series:
      - {series: 'rowboat_node_info{instance="a", cluster="east"}', values: 1x10}
      - {series: 'rowboat_node_info{instance="b", cluster="east"}', values: 1x10}
      - {series: 'rowboat_raft_is_leader{instance="a"}', values: 1x10}
      - {series: 'rowboat_raft_is_leader{instance="b"}', values: 0x10}
      - {series: 'rowboat_replication_lag_seconds{instance="a", peer_cluster="west"}', values: 0+60x10}
      - {series: 'rowboat_replication_lag_seconds{instance="b", peer_cluster="west"}', values: 900x10}
    alert_rule_test:
      - {eval_time: 6m, alertname: RowboatReplicationLag, exp_alerts: []}
      - eval_time: 7m
        alertname: RowboatReplicationLag
        exp_alerts:
          - exp_labels: {severity: warning, cluster: east, peer_cluster: west}
            exp_annotations: {summary: west is 7m 0s behind east.}

  - name: a disk fills
    interval: 1m
    input_series:
      - {series: 'rowboat_disk_free_bytes{instance="a"}', values: 6000-100x60}
      - {series: 'rowboat_disk_free_bytes{instance="b"}', values: 6000-1x60}
      - {series: 'rowboat_disk_full{instance="a"}', values: 0x59 1}
      - {series: 'rowboat_disk_full{instance="b"}', values: 0x60}
    alert_rule_test:
      - eval_time: 40m
        alertname: RowboatDiskFilling
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations: {summary: At this rate the disk of a fills within 6 hours.}
      - eval_time: 60m
        alertname: RowboatDiskFull
        exp_alerts:
          - exp_labels: {severity: critical, instance: a}
            exp_annotations: {summary: a has no space for writes.}

  - name: a disk is too slow
    interval: 1m
    input_series:
      - {series: 'rowboat_raft_sync_duration_seconds_bucket{instance="a", le="0.262144"}', values: 0+90x20}
      - {series: 'rowboat_raft_sync_duration_seconds_bucket{instance="a", le="+Inf"}', values: 0+100x20}
      - {series: 'rowboat_raft_sync_duration_seconds_bucket{instance="b", le="0.001024"}', values: 0+100x20}
      - {series: 'rowboat_raft_sync_duration_seconds_bucket{instance="b", le="+Inf"}', values: 0+100x20}
      - {series: 'rowboat_write_pressure_ratio{instance="a"}', values: 1x20}
      - {series: 'rowboat_write_pressure_ratio{instance="b"}', values: 0.5x20}
    alert_rule_test:
      - eval_time: 15m
        alertname: RowboatSlowDisk
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations: {summary: Syncs on a take over 250 ms at the 99th percentile.}
      - eval_time: 15m
        alertname: RowboatWritesHeldBack
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations: {summary: a gets writes faster than its cluster can store them.}

  - name: a caller's mistakes are not failures
    interval: 1m
    input_series:
      - {series: 'rowboat_requests_total{instance="a", code="OK"}', values: 0+900x10}
      - {series: 'rowboat_requests_total{instance="a", code="UNAVAILABLE"}', values: 0+100x10}
      - {series: 'rowboat_requests_total{instance="b", code="NOT_FOUND"}', values: 0+100x10}
    alert_rule_test:
      - eval_time: 10m
        alertname: RowboatRequestsFailing
        exp_alerts:
          - exp_labels: {severity: critical, instance: a}
            exp_annotations: {summary: 10% of requests to a fail.}
