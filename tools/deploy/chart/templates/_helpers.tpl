{{/* The labels of one worker. It takes the root context and the worker's name. */}}
{{- define "landq.labels" -}}
app.kubernetes.io/name: landq
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end }}
