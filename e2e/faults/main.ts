import { mkdtemp, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { runFaults } from './harness';
import { writeScript } from './script';

function tally(words: string[]): string {
  return [...new Set(words)]
    .map((word) => `${words.filter((other) => other === word).length} ${word}`)
    .join(', ');
}

async function main(): Promise<void> {
  const option = (value: number) => ({ type: 'string', default: String(value) }) as const;
  const { values } = parseArgs({
    options: { seed: option(1), requests: option(1_000), faults: option(200) },
  });
  const script = writeScript(Number(values.seed), Number(values.requests), Number(values.faults));
  const began = Date.now();
  const { evidence, breaches } = await runFaults(script, console.error);

  console.log(`Seed ${values.seed}, ${Math.round((Date.now() - began) / 1000)} s`);
  console.log(`Faults: ${tally(script.faults.map(({ kind }) => kind))}`);
  console.log(`Requests: ${tally(evidence.requests.map(({ reason }) => String(reason?.kind)))}`);
  console.log(`Builds: ${tally(evidence.builds.map(({ status }) => status))}`);
  const jobs = evidence.builds.flatMap((build) => build.jobs);
  console.log(`Jobs: ${tally(jobs.map(({ status, reusedFrom }) => (reusedFrom ? 'reused' : status)))}`);
  const ofTries = evidence.builds.filter((build) => build.try).map(({ id }) => id);
  const onTries = evidence.requests.filter(({ receipt }) => receipt?.builds.some((n) => ofTries.includes(n)));
  console.log(`Landed on a job of a try or an early build: ${onTries.length}`);
  console.log(
    `Most jobs that CI saw at once: ${Math.max(...evidence.runs.map(({ atOnce }) => atOnce))} of ${evidence.budget}`,
  );
  console.log(`Verdicts: ${tally(evidence.stovepipe.verdicts.map(({ verdict }) => verdict))}`);
  console.log([`Breaches of a promise: ${breaches.length}`, ...breaches].join('\n'));
  if (breaches.length === 0) return;

  // The timing differs in each run, so a breach may not happen again.
  const file = join(await mkdtemp(join(tmpdir(), 'landq-breach-')), 'evidence.json');
  await writeFile(file, JSON.stringify(evidence));
  console.log(`The requests and builds are in ${file}`);
  process.exitCode = 1;
}

main().catch((error: unknown) => {
  console.error(error);
  process.exit(1);
});
