# Built from tools/deploy/Dockerfile.
image: ''
imagePullSecrets: []

# The text of landq.yaml. Give it with --set-file config=landq.yaml.
config: ''

# A Secret with LANDQ_MYSQL_URL, LANDQ_REDIS_URL, LANDQ_TOKEN, and the variables that the config names.
secret: landq

# Each worker may override replicas, resources, volumes and volumeMounts.
replicas: 1
resources:
  requests: { cpu: 50m, memory: 192Mi }
volumes: []
volumeMounts: []
workers:
  gateway: { replicas: 2 }
  batch: {}
  speculate: {}
  build: {}
  runway: {}
  merge-signal: {}
  conclude: {}
  dlq: {}
  forge: {}
  stovepipe: {}
  # Agents' clones hold their unsubmitted work, which must outlast the pod.
  agent: { storage: 10Gi }

jobs:
  # The existing namespaces that `kubernetes.namespace` names.
  namespaces: []
  # NetworkPolicy rules for what a job may reach besides the gateway and DNS, such as a package registry.
  egress: []

ingress:
  # There is no Ingress without a host.
  host: ''
  className: ''
  tlsSecret: ''
  annotations: {}

# These need the Prometheus Operator.
monitoring:
  # A Secret whose key "token" holds a landq token with the role read. There is no monitoring without it.
  tokenSecret: ''
  labels: {}
  # Well over your longest build.
  noProgressSeconds: 7200
  longestWaitSeconds: 14400
