import { coversAll, EVERY_SCOPE, isEvery, type Scopes, sharedScope, unionOf } from '@landq/planner';

/** A finished build, as the gate sees it. */
export interface GateEvidence {
  n: number;
  passed: boolean;
  batches: number[];
  vouched: number[];
  covers: Scopes;
}

/** A commit that would be on the target, and the batches that it adds to the step before. */
export interface Step {
  batches: number[];
  commit: string;
}

export interface Trees<Build extends GateEvidence> {
  /** The scopes affected between two commits. */
  between(from: string, to: string): Promise<Scopes>;
  /** The scopes in which what a build tested differs from a commit. */
  sinceBuild(build: Build, commit: string): Promise<Scopes>;
}

export type GateVerdict =
  | { open: true; scopes: string[]; builds: number[] }
  | { open: false; batches: number[]; missing: string[]; why: string };

async function firstThat<T>(items: T[], test: (item: T) => Promise<boolean>): Promise<T | undefined> {
  for (const item of items) if (await test(item)) return item;
  return undefined;
}

async function checkStep<Build extends GateEvidence>(
  from: string,
  { batches, commit }: Step,
  evidence: Build[],
  trees: Trees<Build>,
): Promise<GateVerdict> {
  const closed = (why: string, missing: string[] = []): GateVerdict => ({
    open: false,
    batches,
    missing,
    why,
  });
  // A build without these batches tested other requests, even where it happened on the same tree.
  const relevant = evidence.filter((build) => build.batches.some((n) => batches.includes(n)));
  // Each comparison runs git, so the builds that are likeliest to match, those made for these batches, come first.
  const isOwn = ({ vouched }: Build): number => Number(vouched.some((n) => batches.includes(n)));
  const passed = relevant.filter((build) => build.passed).sort((a, b) => isOwn(b) - isOwn(a));
  const matches = async (build: Build, scopes: Scopes): Promise<boolean> =>
    coversAll(build.covers, scopes) && !sharedScope(await trees.sinceBuild(build, commit), scopes);

  const vouching = new Set<Build>();
  const passIn = (scope: string): Promise<Build | undefined> =>
    firstThat([...vouching, ...passed], (build) => matches(build, [scope]));

  /** A build of every scope still counts where it differs in some, if other builds have passed each of those. */
  async function passesInEveryScope(): Promise<Build[] | undefined> {
    for (const wide of passed.filter(({ covers }) => isEvery(covers))) {
      const differing = await trees.sinceBuild(wide, commit);
      if (isEvery(differing)) continue;
      const others = await Promise.all(differing.map(passIn));
      if (others.every((build) => build !== undefined)) return [wide, ...others];
    }
    return undefined;
  }

  const scopes = [...(await trees.between(from, commit))];
  const missing: string[] = [];
  for (const scope of scopes) {
    const build = await passIn(scope);
    const builds = build ? [build] : scope === EVERY_SCOPE ? await passesInEveryScope() : undefined;
    if (!builds) missing.push(scope);
    for (const each of builds ?? []) vouching.add(each);
  }
  if (missing.length > 0) {
    return closed(
      `no passed build tested ${isEvery(missing) ? 'this tree' : missing.join(', ')} as it would land`,
      missing,
    );
  }

  for (const batch of batches) {
    const build = [...vouching, ...passed].find(({ vouched }) => vouched.includes(batch));
    if (!build) return closed('no passed build vouches for it');
    vouching.add(build);
  }

  const failures = relevant.filter((build) => !build.passed);
  const failed = await firstThat(failures, (build) => matches(build, build.covers));
  if (failed) return closed(`build ${failed.n} failed on the same content`);
  return { open: true, scopes, builds: [...vouching].map(({ n }) => n) };
}

/** The landing gate. It trusts no earlier stage, and works the scopes out again from the commits to be pushed. */
export async function checkGate<Build extends GateEvidence>(
  oldTip: string,
  steps: Step[],
  evidence: Build[],
  trees: Trees<Build>,
): Promise<GateVerdict> {
  let scopes: string[] = [];
  const builds = new Set<number>();
  for (const [index, step] of steps.entries()) {
    const verdict = await checkStep(steps[index - 1]?.commit ?? oldTip, step, evidence, trees);
    if (!verdict.open) return verdict;
    scopes = unionOf(scopes, verdict.scopes);
    for (const n of verdict.builds) builds.add(n);
  }
  return { open: true, scopes, builds: [...builds].sort((a, b) => a - b) };
}
