import fc from 'fast-check';

export const FAULTS = [
  'kill a worker',
  'kill both replicas',
  'freeze a worker',
  'kill MySQL',
  'kill Redis',
  'flush Redis',
  'delay messages',
  'repeat messages',
  'refuse pushes',
  'hang pushes',
  'lose the answer to a push',
  'push directly',
  'builds meddle',
  'damage the set-ups',
  'CI fails',
  'CI goes silent',
  'fill the disk',
  'stop a service',
  'restore a backup',
  'start another config',
] as const;

export interface Fault {
  kind: (typeof FAULTS)[number];
  /** Chooses the victim. */
  pick: number;
  lastsMs: number;
}

/** `clashes` and `conflicts` are each at odds with any other change of the same kind and group. */
export type Nature = 'good' | 'broken' | 'clashes' | 'conflicts' | 'cancelled';

/** How a change reaches the line: submitted as it is, tried first, or as a pull request that waits for its review. */
export type Route = 'direct' | 'tried' | 'reviewed';

export interface Change {
  name: string;
  nature: Nature;
  route: Route;
  /** Its try or early build has ended by the time that it is ready. Otherwise that is likely to be running. */
  isLate: boolean;
  group: number;
  files: Record<string, string>;
}

export interface Script {
  changes: Change[];
  faults: Fault[];
}

/** Each is a folder, and has a job of its own. */
export const SCOPES = ['left', 'right'];

const GROUP_SIZE = 25;
const NATURES: Nature[] = [
  ...Array<Nature>(15).fill('good'),
  'broken',
  'clashes',
  'clashes',
  'conflicts',
  'cancelled',
];

const ROUTES: Route[] = ['direct', 'tried', 'direct', 'direct', 'reviewed', 'direct', 'direct'];

function changeOf(nature: Nature, n: number): Change {
  const [name, group] = [`change-${n}`, Math.floor(n / GROUP_SIZE)];
  const trouble: Partial<Record<Nature, string>> = {
    broken: 'BAD',
    clashes: `clash/${group}-${n}`,
    conflicts: `conflict/${group}`,
  };
  // Changes that are at odds share a scope, and every fifth of the others affects both.
  const isAtOdds = nature === 'clashes' || nature === 'conflicts';
  const scopes = SCOPES.filter((_, at) => (isAtOdds ? group % 2 === at : n % 2 === at || n % 5 === 0));
  const path = trouble[nature] ?? `own/${name}`;
  return {
    name,
    nature,
    route: ROUTES[n % ROUTES.length] ?? 'direct',
    isLate: n % 3 === 0,
    group,
    files: Object.fromEntries(scopes.map((scope) => [`${scope}/${path}`, name])),
  };
}

/** The same seed gives the same changes and faults. Every kind of fault comes once before any comes again. */
export function writeScript(seed: number, requests: number, faults: number): Script {
  const draw = <T>(arbitrary: fc.Arbitrary<T>, numRuns: number): T[] =>
    fc.sample(arbitrary, { seed, numRuns, unbiased: true });
  const round = fc.shuffledSubarray([...FAULTS], { minLength: FAULTS.length });
  const kinds = draw(round, Math.ceil(faults / FAULTS.length)).flat();
  const details = draw(fc.record({ pick: fc.nat(), lastsMs: fc.integer({ min: 100, max: 3_000 }) }), faults);
  return {
    changes: draw(fc.constantFrom(...NATURES), requests).map(changeOf),
    faults: details.map((detail, n) => ({ ...detail, kind: kinds[n] as Fault['kind'] })),
  };
}
