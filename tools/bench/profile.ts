import { existsSync } from 'node:fs';
import { mkdtemp, readFile, rm } from 'node:fs/promises';
import type { Profiler } from 'node:inspector';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { waitFor } from '@landq/testing';
import { cpuMsOf, timed } from './measure';
import { onTrack, type Track, tree } from './track';

const WARM_UP = 5;
const CHANGES = 40;
const ROWS = 15;

interface Recording {
  processes: { words: string[]; ms: number }[];
  profile: Profiler.Profile;
}

/** Prints the largest totals, as shares of one change. */
function printTotals(title: string, entries: [name: string, amount: number][]): void {
  const totals = new Map<string, number>();
  for (const [name, amount] of entries) totals.set(name, (totals.get(name) ?? 0) + amount);
  const each = (value: number): string => (value / CHANGES).toFixed(1).padStart(7);
  console.log(`\n${each(entries.reduce((sum, [, amount]) => sum + amount, 0))} ${title}`);
  for (const [name, amount] of [...totals].sort(([, a], [, b]) => b - a).slice(0, ROWS))
    console.log(`${each(amount)}   ${name}`);
}

function nameOfProcess(words: string[]): string {
  if (words.includes('--json-status-fd')) return 'a command in its sandbox';
  const command = words.slice(words.indexOf('git') + 1).find((word) => /^[a-z][a-z-]+$/.test(word));
  return words.includes('git')
    ? `git ${command}`
    : words[0] === 'sh'
      ? 'the check of layers'
      : String(words[0]);
}

const nameOfStatement = (sql: string): string =>
  sql
    .replace(/'(\\.|[^'\\])*'|\b\d+\b/g, '?')
    .replace(/\s+/g, ' ')
    .replace(/^select .*? from/i, 'select … from')
    .slice(0, 110);

/** A sample counts for the innermost function that is not Node's own. */
function samplesIn({ nodes, samples = [], timeDeltas = [] }: Profiler.Profile): [string, number][] {
  const names = new Map<number, string>();
  for (const { id, callFrame, children = [] } of nodes) {
    const isOwn = callFrame.url.startsWith('file:') && callFrame.functionName !== '';
    if (isOwn || !names.has(id)) names.set(id, callFrame.functionName || callFrame.url);
    if (callFrame.functionName !== '(root)')
      for (const child of children) names.set(child, String(names.get(id)));
  }
  const timesByName = samples.map((id, at): [string, number] => [
    String(names.get(id)),
    Number(timeDeltas[at]) / 1000,
  ]);
  return timesByName.filter(([name]) => name !== '(idle)');
}

async function record({ world, branches, land }: Track, file: string, atOnce: boolean): Promise<void> {
  const { db } = world.store;
  const pid = Number(world.processes.get('up')?.pid);
  async function signal(): Promise<Recording> {
    await rm(file, { force: true });
    process.kill(pid, 'SIGUSR2');
    await waitFor('the profiler', () => existsSync(file));
    return JSON.parse(await readFile(file, 'utf8')) as Recording;
  }
  for (const branch of branches.splice(0, WARM_UP)) await land([branch]);
  await world.quiet();
  await signal();
  await db.run("SET GLOBAL log_output = 'TABLE', general_log = 1");
  const before = cpuMsOf(pid);
  const ms = await timed(async () => {
    for (const group of atOnce ? [branches] : branches.map((branch) => [branch])) await land(group);
  });
  const after = cpuMsOf(pid);
  await db.run('SET GLOBAL general_log = 0');
  const { processes, profile } = await signal();
  const statements = await db.rows<{ text: string }>(
    "SELECT CONVERT(argument USING utf8mb4) AS text FROM mysql.general_log WHERE command_type IN ('Query', 'Execute')",
  );
  await db.run('TRUNCATE mysql.general_log');

  printTotals('ms of wall clock', [['from submit to landed', ms]]);
  printTotals('ms of CPU', [
    ['landq up', after.own - before.own],
    ['the processes that it started', after.children - before.children],
  ]);
  printTotals(
    'processes',
    processes.map(({ words }) => [nameOfProcess(words), 1]),
  );
  printTotals(
    'ms in processes',
    processes.map(({ words, ms }) => [nameOfProcess(words), ms]),
  );
  printTotals(
    'statements',
    statements.map(({ text }) => [nameOfStatement(text), 1]),
  );
  printTotals("ms on landq's main thread", samplesIn(profile));
}

/** Prints where the time of one change goes, when changes come one at a time or all at once. */
export async function benchProfile({ atOnce }: { atOnce: boolean }): Promise<void> {
  const folder = await mkdtemp(join(tmpdir(), 'landq-profile-'));
  const PROFILE_FILE = join(folder, 'recording');
  const env = {
    PROFILE_FILE,
    NODE_OPTIONS: `--require ${JSON.stringify(join(__dirname, 'profile-preload.js'))}`,
  };
  const files = tree(Number(process.env.LANDQ_BENCH_FILES ?? 100));
  await onTrack(WARM_UP + CHANGES, files, (track) => record(track, PROFILE_FILE, atOnce), { env }).finally(
    () => rm(folder, { recursive: true }),
  );
}
