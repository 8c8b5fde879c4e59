# Prometheus rules for Levee. LeveeDown expects the names of its scrape jobs to have "levee" in them.
groups:
  - name: levee
    rules:
      - alert: LeveeDown
        expr: up{job=~".*levee.*"} == 0
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.instance }} cannot be scraped."
          description: Read its log. If it runs, check the scrape's token, and admin_hosts.

      - alert: LeveeReadsFailing
        expr: |
          sum by (job, cache) (rate(levee_failed_keys_total[2m]) + rate(levee_shed_keys_total[2m]))
            / sum by (job, cache) (rate(levee_reads_total[2m]) > 0) > 0.01
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: Over 1% of the reads of cache {{ $labels.cache }} get an error or a stand-in.
          description: Run `levee status` for the cause. Mend the source, or raise its budget.

      - alert: LeveeSourceFailing
        expr: max by (job, source) (levee_source_level) >= 3
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: Source {{ $labels.source }} is at level error or critical.
          description: Check the database. To spare it, run `levee degrade cache NAME cache_only`.

      # In a group a feed also needs the log, whose loss has its own alert.
      - alert: LeveeFeedDown
        expr: min by (job, source) (levee_feed_up unless on (job, instance) levee_shared_up == 0) == 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: Source {{ $labels.source }} is not followed in time, so its load rises.
          description: Run `levee status` for the cause, and `levee check` for what to change.

      - alert: LeveeSharedTierDown
        expr: min by (job) (levee_shared_up) == 0
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: A node cannot use its log or shared tier, so the databases' load rises.
          description: Check Redis or Memcached. `levee status` on that node has the error.

      # A new node may have found some before its first scrape, which increase() cannot see.
      - alert: LeveeWrongValues
        expr: |
          count by (job, cache) (
            increase(levee_audit_mismatches_total[1h]) > 0
            or (levee_audit_mismatches_total > 0 unless levee_audit_mismatches_total offset 1h)
          )
        labels:
          severity: warning
        annotations:
          summary: In the last hour, cache {{ $labels.cache }} held values that its source did not.
          description: Run `levee audit` for the keys, mend its depends_on, and clear it.

      - alert: LeveeRefusingClients
        expr: rate(levee_refused_connections_total[2m]) > 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} is at max_connections."
          description: Find the client that leaks connections, or raise the limit and reload.

      - alert: LeveeLeftDegraded
        expr: max by (job, cache) (levee_cache_degraded) == 1
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: Cache {{ $labels.cache }} has been degraded by hand for an hour.
          description: If the trouble is over, set it or its source to `off` with `levee degrade`.
