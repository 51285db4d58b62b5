// Runs a built bundle when asked, and can then run one again with Node and the npm packages already warm.
// The bundle's own code is evaluated afresh each time. Signals, crashes and exits are real, except that
// after the message `release` a clean exit leaves this process waiting for the next bundle.
const { readFileSync } = require('node:fs');
const Module = require('node:module');
const { dirname } = require('node:path');
const perfHooks = require('node:perf_hooks');
const { setTimeout: delay } = require('node:timers/promises');

/** Each run leaves some garbage behind, and a large process is slow to fork. */
const MAX_RUNS = 15;
const CLOSE_MS = 200;

const realExit = process.exit;
const emitters = [process, process.stdout, process.stderr];
const compiled = new Map();
let runs = 0;
let released = false;

// prom-client never stops these monitors, and each wakes the process a hundred times a second.
const monitors = [];
const { monitorEventLoopDelay } = perfHooks;
perfHooks.monitorEventLoopDelay = (options) => monitors[monitors.push(monitorEventLoopDelay(options)) - 1];

/** Returns a function that evaluates the bundle. Keeping it keeps what V8 has compiled. */
function compile(file) {
  const source = readFileSync(file, 'utf8');
  if (compiled.get(file)?.source !== source) {
    const bundle = Object.assign(new Module(file), {
      filename: file,
      paths: Module._nodeModulePaths(dirname(file)),
    });
    bundle._compile(`module.exports = () => {${source.replace(/^#!/, '//')}\n};`, file);
    compiled.set(file, { source, evaluate: bundle.exports });
  }
  return compiled.get(file).evaluate;
}

const listeners = () =>
  emitters.flatMap((emitter) =>
    emitter
      .eventNames()
      .flatMap((event) => emitter.listeners(event).map((listener) => ({ emitter, event, listener }))),
  );

/** Whether the run has closed its timers, sockets and child processes. Pipes are this process's own. */
async function becomesIdle() {
  for (const deadline = Date.now() + CLOSE_MS; Date.now() < deadline;) {
    await delay(5);
    if (process.getActiveResourcesInfo().every((kind) => kind === 'PipeWrap')) return true;
  }
  return false;
}

function run({ file, args, env }) {
  const before = new Set(listeners().map(({ listener }) => listener));
  released = false;
  runs++;
  for (const name of Object.keys(process.env)) delete process.env[name];
  Object.assign(process.env, env);
  process.argv = [process.execPath, file, ...args];

  process.exit = (code = process.exitCode ?? 0) => {
    if (!released || code !== 0 || runs === MAX_RUNS) realExit(code);
    void becomesIdle().then((idle) => {
      if (!idle) realExit(code);
      for (const monitor of monitors.splice(0)) monitor.disable();
      for (const { emitter, event, listener } of listeners())
        if (!before.has(listener)) emitter.off(event, listener);
      // The NUL tells the reader that it has all of this run's output.
      for (const stream of [process.stdout, process.stderr]) stream.write('\0');
    });
  };
  compile(file)();
}

process.on('disconnect', () => realExit(0));
process.on('message', (message) => {
  if (message !== 'release') return run(message);
  released = true;
  process.kill(process.pid, 'SIGTERM');
});
