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
