import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { EVERY_SCOPE, isEvery } from '@landq/planner';
import { type Change, drawBuild, parseTrace, SeededRandom, withoutForecast } from '@landq/simulator';

const FIXED_SEC = 120;
const WHOLE_SEC = 1_680;

export const HISTORIES = { 'real-calm': 8, 'real-busy': 16 };
export type HistoryName = keyof typeof HISTORIES;

export function readTrace(name: string): Change[] {
  const file = join(__dirname, `workloads/${name}.jsonl`);
  return parseTrace(readFileSync(file, 'utf8'), file);
}

/** Recovers each scope's part of a build's length from a trace, by scaling the parts until they add up to the lengths. */
function secondsByScope(trace: Change[]): Map<string, number> {
  const named = trace.filter(({ scopes }) => !isEvery(scopes));
  const parts = new Map(named.flatMap(({ scopes }) => scopes.map((scope) => [scope, 50])));
  for (let round = 0; round < 200; round++) {
    const ratios = named.map(({ scopes, buildSec }) => buildSec / lengthOf(scopes, parts));
    for (const [scope, sec] of parts) {
      const own = ratios.filter((_, at) => named[at]?.scopes.includes(scope));
      parts.set(scope, sec * Math.exp(own.reduce((sum, ratio) => sum + Math.log(ratio), 0) / own.length));
    }
  }
  return parts;
}

const lengthOf = (scopes: readonly string[], parts: Map<string, number>): number =>
  FIXED_SEC + (isEvery(scopes) ? WHOLE_SEC : scopes.reduce((sum, scope) => sum + (parts.get(scope) ?? 0), 0));

/**
 * Keeps a real history's arrivals and scopes, and draws its build lengths and failures again. With `everyShare`, commits
 * that are picked at random affect every scope, until that share of all do.
 */
export function redraw(trace: Change[], seed: number, everyShare = 0): Change[] {
  const parts = secondsByScope(trace);
  const random = new SeededRandom(seed);
  const present = trace.filter(({ scopes }) => isEvery(scopes)).length / trace.length;
  return trace.map(({ id, atSec, scopes: real }) => {
    const scopes = random.uniform() < (everyShare - present) / (1 - present) ? [EVERY_SCOPE] : real;
    const build = drawBuild(random, scopes, {
      medianBuildSec: lengthOf(scopes, parts),
      spread: 0.2,
      broken: 0.08,
    });
    return withoutForecast({ id, atSec, scopes, ...build });
  });
}

/** What a job of `jobs.jsonl` spends on starting, whatever its scope. */
const START_SEC = 20;

/** Keeps the arrivals and scopes of a trace with jobs, and draws their lengths and the failures again. */
export function redrawJobs(trace: Change[], seed: number): Change[] {
  const logs = new Map<string, number[]>();
  for (const [scope, sec] of trace.flatMap(({ jobSec = {} }) => Object.entries(jobSec)))
    logs.set(scope, [...(logs.get(scope) ?? []), Math.log(sec)]);
  const medianSec = new Map(
    [...logs].map(([scope, all]) => [scope, Math.exp(all.reduce((sum, log) => sum + log, 0) / all.length)]),
  );
  const random = new SeededRandom(seed);
  return trace.map(({ id, atSec, pushedSec, scopes, jobSec = {} }) => {
    const names = Object.keys(jobSec);
    const { failAt, breaks } = drawBuild(random, names, { medianBuildSec: 1, spread: 0, broken: 0.08 });
    const lengths = names.map((name) => Math.round(random.logNormal(medianSec.get(name) ?? 0, 0.2)));
    return withJobs({ id, atSec, pushedSec, scopes, failAt, breaks }, names, lengths);
  });
}

const withJobs = (change: Omit<Change, 'buildSec'>, names: string[], lengths: number[]): Change => ({
  ...change,
  jobSec: Object.fromEntries(names.map((name, at) => [name, lengths[at] ?? 0])),
  buildSec: lengths.reduce((sum, sec) => sum + sec, 0),
});

/** The same changes, each built by one command, which starts only once. */
export const asWholeBuilds = (trace: Change[]): Change[] =>
  trace.map(({ jobSec = {}, buildSec, ...change }) => ({
    ...change,
    buildSec: buildSec - START_SEC * (Object.keys(jobSec).length - 1),
  }));

/** Splits each build of a trace with one scope into equal jobs. A broken change fails one of them. */
export function splitIntoJobs(trace: Change[], count: number): Change[] {
  const scopes = Array.from({ length: count }, (_, at) => `part-${at + 1}`);
  return trace.map(({ id, atSec, buildSec, failAt, breaks }, at) =>
    withJobs(
      { id, atSec, scopes, failAt, breaks: breaks && scopes[at % count] },
      scopes,
      scopes.map(() => buildSec / count),
    ),
  );
}
