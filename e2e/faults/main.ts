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
  console.log(
    `Most builds that CI saw at once: ${Math.max(...evidence.runs.map(({ atOnce }) => atOnce))} of ${evidence.budget}`,
  );
  console.log(`Verdicts: ${tally(evidence.stovepipe.verdicts.map(({ verdict }) => verdict))}`);
  console.log([`Breaches of a promise: ${breaches.length}`, ...breaches].join('\n'));
  process.exitCode = breaches.length > 0 ? 1 : 0;
}

main().catch((error: unknown) => {
  console.error(error);
  process.exit(1);
});
