apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}-config
data:
  landq.yaml: {{ required "Give the config with --set-file config=landq.yaml" .Values.config | toJson }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ .Release.Name }}-runner
{{- range $name, $own := .Values.workers }}
{{- $worker := mergeOverwrite (deepCopy (pick $.Values "replicas" "resources" "volumes" "volumeMounts")) $own }}
{{- $labels := include "landq.labels" (list $ $name) }}
{{- $startsJobs := and (has $name (list "build" "stovepipe")) (not (empty $.Values.jobs.namespaces)) }}
---
apiVersion: apps/v1
kind: {{ if $worker.storage }}StatefulSet{{ else }}Deployment{{ end }}
metadata:
  name: {{ $.Release.Name }}-{{ $name }}
  labels: {{- $labels | nindent 4 }}
spec:
  replicas: {{ $worker.replicas }}
  selector:
    matchLabels: {{- $labels | nindent 6 }}
  {{- if $worker.storage }}
  serviceName: {{ $.Release.Name }}-{{ $name }}
  volumeClaimTemplates:
    - metadata: { name: kept }
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: { storage: {{ $worker.storage }} }
  {{- end }}
  template:
    metadata:
      labels: {{- $labels | nindent 8 }}
      annotations:
        # A worker reads its file when it starts.
        landq/config: {{ sha256sum $.Values.config | quote }}
    spec:
      {{- if $startsJobs }}
      serviceAccountName: {{ $.Release.Name }}-runner
      {{- end }}
      automountServiceAccountToken: {{ $startsJobs }}
      # A Service named landq would set LANDQ_PORT.
      enableServiceLinks: false
      # The pod's first process then collects the processes that builds and agents leave behind.
      shareProcessNamespace: true
      # A worker drains for up to 20 s.
      terminationGracePeriodSeconds: 30
      imagePullSecrets: {{ toJson $.Values.imagePullSecrets }}
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        fsGroup: 1000
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: {{ $name }}
          image: {{ required "Give landq's image with --set image=IMAGE" $.Values.image | quote }}
          command: [node, dist/apps/{{ $name }}/main.js]
          env:
            - name: LANDQ_GATEWAY_URL
              value: http://{{ $.Release.Name }}-gateway.{{ $.Release.Namespace }}.svc:7420
          envFrom:
            - secretRef: { name: {{ $.Values.secret | quote }} }
          ports:
            - { name: http, containerPort: {{ if eq $name "gateway" }}7420{{ else }}7421{{ end }} }
          # A worker listens once it has reached MySQL and has migrated the schema, which may take long.
          startupProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 2
            failureThreshold: 900
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            timeoutSeconds: 5
          resources: {{ toJson $worker.resources }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: config, mountPath: /etc/landq, readOnly: true }
            - { name: data, mountPath: /var/lib/landq }
            - { name: home, mountPath: /home/node }
            - { name: tmp, mountPath: /tmp }
            - { name: kept, mountPath: /var/tmp }
            {{- range $worker.volumeMounts }}
            - {{ toJson . }}
            {{- end }}
      volumes:
        - { name: config, configMap: { name: {{ $.Release.Name }}-config } }
        - { name: data, emptyDir: {} }
        - { name: home, emptyDir: {} }
        - { name: tmp, emptyDir: {} }
        {{- if not $worker.storage }}
        - { name: kept, emptyDir: {} }
        {{- end }}
        {{- range $worker.volumes }}
        - {{ toJson . }}
        {{- end }}
{{- end }}
