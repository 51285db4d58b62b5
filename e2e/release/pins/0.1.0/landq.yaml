# Stored builds count only under a hash of `build` and `scopes`, so those two hold no path or port.
queues:
  main:
    repo: main/remote.git
    pollInterval: '${POLL}'
    buildBudget: 8
    build: { command: 'sh "$CI_SCRIPT" build', retries: 1 }
    scopes:
      paths: { web: [web/**], api: [api/**], docs: [docs/**], cli: [cli/**] }
    verify: { command: 'sh "$CI_SCRIPT" verify', promote: verified, onRed: revert, pollInterval: '${POLL}' }
    webhooks: [{ url: '${RECEIVER}', secretEnv: RECEIVER_SECRET }]
  signed:
    repo: signed/remote.git
    pollInterval: 1h
    buildBudget: 2
    build: { command: 'sh "$CI_SCRIPT" build' }
    sign: { key: key }
  outside:
    repo: outside/remote.git
    pollInterval: '${POLL}'
    build: { external: true }
    verify: { external: true, promote: verified, buildBudget: 2, pollInterval: '${POLL}' }
  pulls:
    repo: '${FORGE}/acme/shop.git'
    pollInterval: 1s
    build: { checks: [ci/test] }
    forge: { type: github, url: '${FORGE}', repo: acme/shop, tokenEnv: FORGE_TOKEN, approvals: 1 }
  timed:
    repo: timed/remote.git
    pollInterval: 1h
    build: { command: 'sh "$CI_SCRIPT" build', timeout: '${TIMEOUT}' }
    verify: { command: 'sh "$CI_SCRIPT" verify', timeout: '${TIMEOUT}', pollInterval: '${POLL}' }
  paused:
    repo: paused/remote.git
    pollInterval: 1h
    build: { command: 'sh "$CI_SCRIPT" build' }
    verify: { command: 'sh "$CI_SCRIPT" verify', pollInterval: '${POLL}' }
agents:
  providers:
    scripted: { command: ['${NODE}', '${AGENT}', ./gates] }
