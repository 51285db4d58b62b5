{{- range .Values.jobs.namespaces }}
{{- if eq . $.Release.Namespace }}
{{- fail "Jobs need a namespace other than landq's own, since a pod may use any Secret of its namespace" }}
{{- end }}
{{- $name := printf "%s-%s" $.Release.Namespace $.Release.Name }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: { name: {{ $name }}, namespace: {{ quote . }} }
rules:
  - { apiGroups: [batch], resources: [jobs], verbs: [create, get, delete] }
  - { apiGroups: [''], resources: [secrets], verbs: [create] }
  - { apiGroups: [''], resources: [pods, events], verbs: [list] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: { name: {{ $name }}, namespace: {{ quote . }} }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $name }} }
subjects:
  - { kind: ServiceAccount, name: {{ $.Release.Name }}-runner, namespace: {{ quote $.Release.Namespace }} }
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: { name: {{ $name }}, namespace: {{ quote . }} }
spec:
  podSelector:
    matchLabels: { app.kubernetes.io/name: landq-job }
  policyTypes: [Ingress, Egress]
  egress:
    - to:
        - namespaceSelector:
            matchLabels: { kubernetes.io/metadata.name: {{ quote $.Release.Namespace }} }
          podSelector:
            matchLabels: {{- include "landq.labels" (list $ "gateway") | nindent 14 }}
      ports: [{ port: 7420 }]
    - to:
        - namespaceSelector:
            matchLabels: { kubernetes.io/metadata.name: kube-system }
      ports: [{ port: 53, protocol: UDP }, { port: 53, protocol: TCP }]
    {{- range $.Values.jobs.egress }}
    - {{ toJson . }}
    {{- end }}
{{- end }}
