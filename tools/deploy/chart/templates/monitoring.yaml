{{- with .Values.monitoring }}
{{- if .tokenSecret }}
{{- $own := printf `{namespace="%s",service="%s-gateway"}` $.Release.Namespace $.Release.Name }}
{{- $queue := "{{ $labels.queue }}" }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ $.Release.Name }}
  labels: {{ toJson .labels }}
spec:
  selector:
    matchLabels: {{- include "landq.labels" (list $ "gateway") | nindent 6 }}
  endpoints:
    - port: http
      authorization:
        credentials: { name: {{ quote .tokenSecret }}, key: token }
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ $.Release.Name }}
  labels: {{ toJson .labels }}
spec:
  groups:
    # Every replica of the gateway reports every queue, so each rule takes one value for a queue.
    - name: landq
      rules:
        - alert: LandqDown
          expr: absent(up{{ $own }} == 1)
          for: 5m
          labels: { severity: critical }
          annotations: { summary: No gateway of landq can be scraped. }
        - alert: LandqNoProgress
          expr: max by (queue) (landq_seconds_since_progress{{ $own }}) > {{ int .noProgressSeconds }}
          labels: { severity: critical }
          annotations: { summary: 'In {{ $queue }}, no build or request has ended for a long time.' }
        - alert: LandqMessagesStuck
          expr: max by (queue) (landq_oldest_message_age_seconds{{ $own }}) > 600
          labels: { severity: critical }
          annotations: { summary: 'A worker of {{ $queue }} is down, or is waiting out a fault.' }
        - alert: LandqLongWait
          expr: max by (queue) (landq_oldest_request_age_seconds{{ $own }}) > {{ int .longestWaitSeconds }}
          labels: { severity: warning }
          annotations: { summary: 'A request in {{ $queue }} has waited too long.' }
        - alert: LandqDeadLetters
          expr: max by (queue) (landq_dead_letters{{ $own }}) > 0
          labels: { severity: warning }
          annotations: { summary: '{{ $queue }} has a dead letter.' }
        - alert: LandqPaused
          expr: max by (queue) (landq_paused{{ $own }}) > 0
          for: 15m
          labels: { severity: warning }
          annotations: { summary: '{{ $queue }} is paused.' }
        - alert: LandqRateLimit
          expr: min by (queue) (landq_forge_rate_limit_remaining{{ $own }}) < 200
          for: 5m
          labels: { severity: warning }
          annotations: { summary: 'The forge of {{ $queue }} allows few more calls in this hour.' }
        - alert: LandqSlotsFull
          expr: max by (queue) (avg_over_time(landq_build_slots_in_use{{ $own }}[8h]) / landq_build_budget{{ $own }}) > 0.95
          for: 1h
          labels: { severity: info }
          annotations: { summary: '{{ $queue }} has used all its slots all day.' }
        - alert: LandqPoorEstimates
          expr: max by (queue) (landq_forecast_error_ratio{{ $own }}) > 0.5
          for: 1d
          labels: { severity: info }
          annotations: { summary: 'The lengths of builds in {{ $queue }} are hard to estimate.' }
{{- end }}
{{- end }}
