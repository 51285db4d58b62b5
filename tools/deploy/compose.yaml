# One container an app. It reads landq.yaml and .env from this folder; docs/operations.md has the steps.
name: landq

x-worker: &worker
  image: landq
  pull_policy: never
  restart: unless-stopped
  # Collects the processes that builds and agents leave behind.
  init: true
  # A worker drains for up to 20 s.
  stop_grace_period: 30s
  # Also brings in the variables that landq.yaml names, such as a forge's token.
  env_file: .env
  environment:
    LANDQ_MYSQL_URL: mysql://landq:${LANDQ_DB_PASSWORD:?set it in .env}@mysql:3306/landq
    LANDQ_REDIS_URL: redis://redis:6379
    LANDQ_TOKEN: ${LANDQ_TOKEN:?set it in .env}
  volumes:
    - ./landq.yaml:/etc/landq/landq.yaml:ro
  depends_on: [mysql, redis]

services:
  mysql:
    image: mariadb:10.11
    restart: unless-stopped
    command: [--max-connections=500]
    environment:
      MARIADB_DATABASE: landq
      MARIADB_USER: landq
      MARIADB_PASSWORD: ${LANDQ_DB_PASSWORD:?set it in .env}
      MARIADB_RANDOM_ROOT_PASSWORD: 'yes'
    volumes:
      - mysql:/var/lib/mysql
  redis:
    image: redis:7
    restart: unless-stopped
    # MySQL holds every message, so Redis keeps nothing.
    command: [redis-server, --save, '']

  gateway:
    <<: *worker
    build: { context: ../.., dockerfile: tools/deploy/Dockerfile }
    command: [node, dist/apps/gateway/main.js]
    ports: ['127.0.0.1:7420:7420']
  batch: { <<: *worker, command: [node, dist/apps/batch/main.js] }
  speculate: { <<: *worker, command: [node, dist/apps/speculate/main.js] }
  build: { <<: *worker, command: [node, dist/apps/build/main.js] }
  runway: { <<: *worker, command: [node, dist/apps/runway/main.js] }
  merge-signal: { <<: *worker, command: [node, dist/apps/merge-signal/main.js] }
  conclude: { <<: *worker, command: [node, dist/apps/conclude/main.js] }
  dlq: { <<: *worker, command: [node, dist/apps/dlq/main.js] }
  forge: { <<: *worker, command: [node, dist/apps/forge/main.js] }
  stovepipe: { <<: *worker, command: [node, dist/apps/stovepipe/main.js] }
  agent:
    <<: *worker
    command: [node, dist/apps/agent/main.js]
    volumes:
      - ./landq.yaml:/etc/landq/landq.yaml:ro
      # Agents' clones hold their unsubmitted work, which must outlast the container.
      - clones:/var/tmp

volumes:
  mysql:
  clones:
