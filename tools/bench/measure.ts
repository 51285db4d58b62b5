import { readFileSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import type { World } from '@landq/e2e';

/** Linux counts CPU time in hundredths of a second. */
const MS_PER_TICK = 10;

/** The CPU time of a process, and of the children that it has waited for, such as git. */
export function cpuMsOf(pid: number): { own: number; children: number } {
  const fields = readFileSync(`/proc/${pid}/stat`, 'utf8')
    .replace(/^.*\) /, '')
    .split(' ');
  const msFrom = (at: number): number => (Number(fields[at]) + Number(fields[at + 1])) * MS_PER_TICK;
  return { own: msFrom(11), children: msFrom(13) };
}

export const statementsOf = async ({ store }: World): Promise<number> =>
  Number((await store.db.rows<{ Value: string }>("SHOW GLOBAL STATUS LIKE 'Questions'"))[0]?.Value);

export interface Cost {
  /** In each second. */
  statements: number;
  /** The share of a core that the process and its children take. */
  percent: number;
}

export async function costOver(world: World, pid: number, seconds: number): Promise<Cost> {
  const cpuSec = (): number => {
    const { own, children } = cpuMsOf(pid);
    return (own + children) / 1000;
  };
  const [statementsBefore, cpuBefore] = [await statementsOf(world), cpuSec()];
  await delay(seconds * 1000);
  return {
    statements: ((await statementsOf(world)) - statementsBefore) / seconds,
    percent: (100 * (cpuSec() - cpuBefore)) / seconds,
  };
}

export async function timed(work: () => Promise<unknown>): Promise<number> {
  const began = performance.now();
  await work();
  return performance.now() - began;
}

export const median = (values: number[]): number =>
  Number(values.toSorted((a, b) => a - b)[values.length >> 1]);

const figure = (value: number): string => (value >= 100 ? value.toFixed(0) : value.toPrecision(3));

/** Prints one measure beside its baseline. */
export function report(what: string, unit: string, value: number, baseline: number, target: string): void {
  const ratio = (value / baseline).toFixed(2);
  console.log(
    `${what}: ${figure(value)} against ${figure(baseline)} ${unit} = ${ratio} times (target: ${target})`,
  );
}
