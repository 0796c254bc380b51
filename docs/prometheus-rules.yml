# Example alert rules, for a scrape job named gripewatch. They watch gripewatch itself: spikes page through its channels.
groups:
  - name: gripewatch
    rules:
      - alert: GripewatchUnreachable
        expr: up{job="gripewatch"} == 0 or absent(up{job="gripewatch"})
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Prometheus cannot scrape gripewatch
      - alert: GripewatchPartDown
        expr: gripewatch_part_up == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "gripewatch's {{ $labels.part }} does not answer"
      - alert: GripewatchScoringLags
        expr: gripewatch_scoring_lag_seconds{queue="live"} > 600
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "A live review of {{ $labels.app }} has waited {{ $value | humanizeDuration }} for a scorer"
      - alert: GripewatchScoringStalled
        expr: |
          max by (job, instance, app) (gripewatch_scoring_lag_seconds) > 1800
          and on (job, instance, app) increase(gripewatch_scorings_total[30m]) == 0
        labels: {severity: warning}
        annotations:
          summary: "Reviews of {{ $labels.app }} are waiting, and none was scored in 30 minutes"
      - alert: GripewatchQueueBacksUp
        expr: gripewatch_queue_depth{queue=~"dispatch|alerting|delivery"} > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} tasks wait in gripewatch's {{ $labels.queue }} queue"
      - alert: GripewatchSourceStale
        expr: gripewatch_source_stale == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.app }}: {{ $labels.source }} is stale, so a spike there would go unseen"
      - alert: GripewatchReviewsFail
        expr: delta(gripewatch_failed[1h]) > 3
        labels: {severity: warning}
        annotations:
          summary: "Several reviews of {{ $labels.app }} could not be scored"
      - alert: GripewatchChannelFails
        expr: gripewatch_channel_failed_notices > 0 or gripewatch_channel_lag_seconds > 600
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "The channel {{ $labels.channel }} is not taking gripewatch's notices"
