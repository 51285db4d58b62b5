# Stored builds count only under a hash of `build` and `scopes`, so those two hold no path or port.
queues:
  main:
    repo: main/remote.git
    pollInterval: '${POLL}'
    buildBudget: 8
    build: { command: pinned-ci build, retries: 1 }
    scopes:
      paths: { web: [web/**], api: [api/**], docs: [docs/**], cli: [cli/**] }
    verify: { command: pinned-ci verify, promote: verified, onRed: revert, pollInterval: '${POLL}' }
    webhooks: [{ url: '${RECEIVER}', secretEnv: RECEIVER_SECRET }]
  signed:
    repo: signed/remote.git
    pollInterval: 1h
    buildBudget: 2
    build: { command: pinned-ci build }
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
    build: { command: pinned-ci build, timeout: '${TIMEOUT}' }
    verify: { command: pinned-ci verify, timeout: '${TIMEOUT}', pollInterval: '${POLL}' }
  paused:
    repo: paused/remote.git
    pollInterval: 1h
    build: { command: pinned-ci build }
    verify: { command: pinned-ci verify, pollInterval: '${POLL}' }
  tested:
    repo: tested/remote.git
    pollInterval: 1h
    build:
      command: pinned-tests
      reports: [reports/*.xml]
      rerun: pinned-tests rerun
      setup: { command: mkdir installed && cp README installed, key: [README], keep: [installed] }
  team:
    repo: team/remote.git
    pollInterval: 1h
    buildBudget: 1
    build: { command: pinned-ci build }
    webhooks: [{ url: '${RECEIVER}', secretEnv: RECEIVER_SECRET }]
# The provider's tokens are sealed for its address, which differs between runs, so no run may read the rights again.
signIn:
  {
    type: github,
    url: '${SIGN_IN}',
    clientId: pin,
    clientSecretEnv: SIGN_IN_SECRET,
    repo: acme/shop,
    recheck: 24d,
  }
agents:
  providers:
    scripted: { command: ['${NODE}', '${AGENT}', ./gates] }
    asking: { command: ['${NODE}', '${AGENT}', ./gates], permissions: [read], otherwise: ask }
