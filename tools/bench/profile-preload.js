// `landq up` loads this for the benchmark `profile`. One SIGUSR2 starts a recording, and the next writes it to a file.
const { subscribe } = require('node:diagnostics_channel');
const { renameSync, writeFileSync } = require('node:fs');
const { Session } = require('node:inspector');

const file = process.env.PROFILE_FILE;
const session = new Session();
let processes;

subscribe('child_process', ({ process: child }) => {
  const began = performance.now();
  child.once('close', () => processes?.push({ words: child.spawnargs, ms: performance.now() - began }));
});

function write(recording) {
  writeFileSync(`${file}.new`, JSON.stringify(recording));
  renameSync(`${file}.new`, file);
}

process.on('SIGUSR2', () => {
  if (processes) return session.post('Profiler.stop', (_, { profile }) => write({ processes, profile }));
  processes = [];
  session.connect();
  session.post('Profiler.enable');
  session.post('Profiler.start', () => write({}));
});
