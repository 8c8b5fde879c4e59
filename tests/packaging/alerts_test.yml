# For `promtool test rules`. Each case has a series that fires and others that must not, and looks
# before, during and after the trouble.
rule_files:
  - ../../packaging/monitoring/alerts.yml
evaluation_interval: 1m

tests:
  - interval: 1m
    input_series:
      - series: up{job="levee", instance="one"}
        values: 0x4 1x4
      - series: up{job="levee", instance="two"}
        values: 1x9
      - series: up{job="other", instance="one"}
        values: 0x9
    alert_rule_test:
      - {alertname: LeveeDown, eval_time: 1m, exp_alerts: []}
      - alertname: LeveeDown
        eval_time: 3m
        exp_alerts:
          - exp_labels: {job: levee, instance: one, severity: critical}
            exp_annotations:
              summary: one cannot be scraped.
              description: Read its log. If it runs, check the scrape's token, and admin_hosts.
      - {alertname: LeveeDown, eval_time: 6m, exp_alerts: []}

  - interval: 1m
    input_series:
      - series: levee_reads_total{job="levee", cache="user"}
        values: 0+1000x15
      - series: levee_failed_keys_total{job="levee", cache="user"}
        values: 0+6x10 60x4
      - series: levee_shed_keys_total{job="levee", cache="user"}
        values: 0+6x10 60x4
      - series: levee_reads_total{job="levee", cache="page"}
        values: 0+1000x15
      - series: levee_failed_keys_total{job="levee", cache="page"}
        values: 0+9x15
      - series: levee_shed_keys_total{job="levee", cache="page"}
        values: 0x15
      - series: levee_reads_total{job="levee", cache="unread"}
        values: 0x15
      - series: levee_failed_keys_total{job="levee", cache="unread"}
        values: 0+9x15
      - series: levee_shed_keys_total{job="levee", cache="unread"}
        values: 0x15
    alert_rule_test:
      - {alertname: LeveeReadsFailing, eval_time: 4m, exp_alerts: []}
      - alertname: LeveeReadsFailing
        eval_time: 9m
        exp_alerts:
          - exp_labels: {job: levee, cache: user, severity: critical}
            exp_annotations:
              summary: Over 1% of the reads of cache user get an error or a stand-in.
              description: Run `levee status` for the cause. Mend the source, or raise its budget.
      - {alertname: LeveeReadsFailing, eval_time: 14m, exp_alerts: []}

  - interval: 1m
    input_series:
      - series: levee_source_level{job="levee", instance="one", source="shop"}
        values: 3x4 0x4
      - series: levee_source_level{job="levee", instance="two", source="shop"}
        values: 0x9
      - series: levee_source_level{job="levee", instance="one", source="news"}
        values: 2x9
    alert_rule_test:
      - {alertname: LeveeSourceFailing, eval_time: 1m, exp_alerts: []}
      - alertname: LeveeSourceFailing
        eval_time: 3m
        exp_alerts:
          - exp_labels: {job: levee, source: shop, severity: warning}
            exp_annotations:
              summary: Source shop is at level error or critical.
              description: Check the database. To spare it, run `levee degrade cache NAME cache_only`.
      - {alertname: LeveeSourceFailing, eval_time: 6m, exp_alerts: []}

  - interval: 1m
    input_series:
      - series: levee_feed_up{job="levee", instance="one", source="shop"}
        values: 0x7 1x2
      - series: levee_feed_up{job="levee", instance="two", source="shop"}
        values: 1x10
      - series: levee_feed_up{job="levee", instance="one", source="news"}
        values: 1x10
      - series: levee_feed_up{job="levee", instance="cut-off", source="news"}
        values: 0x10
      - series: levee_shared_up{job="levee", instance="cut-off"}
        values: 0x10
    alert_rule_test:
      - {alertname: LeveeFeedDown, eval_time: 4m, exp_alerts: []}
      - alertname: LeveeFeedDown
        eval_time: 6m
        exp_alerts:
          - exp_labels: {job: levee, source: shop, severity: warning}
            exp_annotations:
              summary: Source shop is not followed in time, so its load rises.
              description: Run `levee status` for the cause, and `levee check` for what to change.
      - {alertname: LeveeFeedDown, eval_time: 9m, exp_alerts: []}

  - interval: 1m
    input_series:
      - series: levee_shared_up{job="levee", instance="one"}
        values: 0x4 1x4
      - series: levee_shared_up{job="levee", instance="two"}
        values: 1x9
    alert_rule_test:
      - {alertname: LeveeSharedTierDown, eval_time: 1m, exp_alerts: []}
      - alertname: LeveeSharedTierDown
        eval_time: 3m
        exp_alerts:
          - exp_labels: {job: levee, severity: warning}
            exp_annotations:
              summary: A node cannot use its log or shared tier, so the databases' load rises.
              description: Check Redis or Memcached. `levee status` on that node has the error.
      - {alertname: LeveeSharedTierDown, eval_time: 6m, exp_alerts: []}

  - interval: 1m
    input_series:
      - series: levee_audit_mismatches_total{job="levee", cache="user"}
        values: 0x70 2x70
      - series: levee_audit_mismatches_total{job="levee", cache="page"}
        values: 0x140
    alert_rule_test:
      - {alertname: LeveeWrongValues, eval_time: 70m, exp_alerts: []}
      - alertname: LeveeWrongValues
        eval_time: 72m
        exp_alerts:
          - exp_labels: {job: levee, cache: user, severity: warning}
            exp_annotations:
              summary: In the last hour, cache user held values that its source did not.
              description: Run `levee audit` for the keys, mend its depends_on, and clear it.
      - {alertname: LeveeWrongValues, eval_time: 135m, exp_alerts: []}

  # The first audit finds some, and later ones none.
  - interval: 1m
    input_series:
      - series: levee_audit_mismatches_total{job="levee", cache="user"}
        values: _x5 2x70
    alert_rule_test:
      - {alertname: LeveeWrongValues, eval_time: 4m, exp_alerts: []}
      - alertname: LeveeWrongValues
        eval_time: 6m
        exp_alerts:
          - exp_labels: {job: levee, cache: user, severity: warning}
            exp_annotations:
              summary: In the last hour, cache user held values that its source did not.
              description: Run `levee audit` for the keys, mend its depends_on, and clear it.
      - {alertname: LeveeWrongValues, eval_time: 70m, exp_alerts: []}

  - interval: 1m
    input_series:
      - series: levee_refused_connections_total{job="levee", instance="one"}
        values: 0+5x10 50x4
      - series: levee_refused_connections_total{job="levee", instance="two"}
        values: 0 7x14
    alert_rule_test:
      - {alertname: LeveeRefusingClients, eval_time: 4m, exp_alerts: []}
      - alertname: LeveeRefusingClients
        eval_time: 9m
        exp_alerts:
          - exp_labels: {job: levee, instance: one, severity: warning}
            exp_annotations:
              summary: one is at max_connections.
              description: Find the client that leaks connections, or raise the limit and reload.
      - {alertname: LeveeRefusingClients, eval_time: 14m, exp_alerts: []}

  - interval: 1m
    input_series:
      - series: levee_cache_degraded{job="levee", cache="user"}
        values: 1x65 0x4
      - series: levee_cache_degraded{job="levee", cache="page"}
        values: 0x70
    alert_rule_test:
      - {alertname: LeveeLeftDegraded, eval_time: 59m, exp_alerts: []}
      - alertname: LeveeLeftDegraded
        eval_time: 61m
        exp_alerts:
          - exp_labels: {job: levee, cache: user, severity: warning}
            exp_annotations:
              summary: Cache user has been degraded by hand for an hour.
              description: If the trouble is over, set it or its source to `off` with `levee degrade`.
      - {alertname: LeveeLeftDegraded, eval_time: 68m, exp_alerts: []}
