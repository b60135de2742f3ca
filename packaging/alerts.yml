# Prometheus alert rules for Rowboat. They expect every node to be scraped in a job named "rowboat".
# docs/monitoring.md says what to do about each.
groups:
  - name: rowboat
    rules:
      - alert: RowboatNodeDown
        expr: up{job="rowboat"} == 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "Prometheus cannot scrape {{ $labels.instance }}."

      - alert: RowboatAllNodesDown
        expr: absent(up{job="rowboat"} == 1)
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "Prometheus cannot scrape any node."

      # Nodes that are down report nothing, so the other clusters speak for them.
      - alert: RowboatClusterUnreachable
        expr: max by (job, peer_cluster) (rowboat_peer_up) == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "No node hears any node of {{ $labels.peer_cluster }}."

      - alert: RowboatPeerUnreachable
        expr: count by (job, peer) (rowboat_peer_up == 0)
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.peer }} is out of reach of {{ $value }} node(s)."

      - alert: RowboatNoLeader
        expr: rowboat_raft_has_leader == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} has no leader."

      - alert: RowboatFrequentElections
        expr: changes(rowboat_raft_term[15m]) > 5
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} saw {{ $value }} elections in 15 minutes."

      - alert: RowboatReplicationLag
        expr: >
          max by (job, cluster, peer_cluster) (
            rowboat_replication_lag_seconds
            * on (job, instance) group_left (cluster) rowboat_node_info
            and on (job, instance) rowboat_raft_is_leader == 1
          ) > 60
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.peer_cluster }} is {{ $value | humanizeDuration }} behind
            {{ $labels.cluster }}.

      - alert: RowboatDiskFull
        expr: rowboat_disk_full == 1
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} has no space for writes."

      - alert: RowboatDiskFilling
        expr: predict_linear(rowboat_disk_free_bytes[1h], 6 * 3600) < 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "At this rate the disk of {{ $labels.instance }} fills within 6 hours."

      - alert: RowboatSlowDisk
        expr: histogram_quantile(0.99, rate(rowboat_raft_sync_duration_seconds_bucket[5m])) > 0.25
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Syncs on {{ $labels.instance }} take over 250 ms at the 99th percentile."

      - alert: RowboatWritesHeldBack
        expr: avg_over_time(rowboat_write_pressure_ratio[5m]) > 0.9
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} gets writes faster than its cluster can store them."

      - alert: RowboatRequestsFailing
        expr: >
          sum by (job, instance) (rate(rowboat_requests_total{
            code=~"UNKNOWN|DEADLINE_EXCEEDED|RESOURCE_EXHAUSTED|INTERNAL|UNAVAILABLE|DATA_LOSS"
          }[5m]))
          / sum by (job, instance) (rate(rowboat_requests_total[5m])) > 0.01
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value | humanizePercentage }} of requests to {{ $labels.instance }} fail."
