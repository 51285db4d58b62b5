import type { SetupConfig } from '@landq/config';
import { ONLY_JOB } from '@landq/contracts';
import type { Setups, Workspace } from '@landq/sandbox';
import type { ListedTest, TestReport, TriageStep, TriageVerdict } from '@landq/test-reports';

/** What to run in a checkout. It is plain data, so it can be sent to another machine. */
export interface Task {
  command: string;
  setup?: SetupConfig;
  submodules?: boolean;
  lfs?: boolean;
  reports?: string[];
  rerun?: string;
  artifacts?: string[];
  timeoutMs: number;
  /** landq's own variables. */
  variables: Record<string, string>;
  /** The tests that the command may leave out. */
  quarantined: ListedTest[];
}

/** A file that the command wrote, with no secret in it. */
export interface Artifact {
  path: string;
  content: Buffer;
}

/** All that the executor needs from whoever hands it a task. */
export interface ExecutorPort {
  /** Fires when the task is to stop. */
  signal: AbortSignal;
  setups: Pick<Setups, 'apply' | 'runInPlace'>;
  /** Takes the next piece of the log, in which secrets are masked. */
  log(chunk: Buffer): void;
  /** Stores the files of a run, in place of those of an earlier run of this task. */
  keepArtifacts(files: AsyncIterable<Artifact>): Promise<void>;
  /** Makes another checkout of the same commit. Without it, a failure is not checked against a fresh set-up. */
  checkOut?(): Promise<Workspace>;
  /** The variables that let git download from the repository's server. */
  downloadEnv(): Promise<NodeJS.ProcessEnv>;
  /** Says what follows from these failed tests, given their history. */
  triage(failed: string[]): Promise<TriageStep>;
  /** Tells people what the task is doing in place of its command. Null withdraws that. */
  sayWaitingFor(what: string | null): Promise<void>;
}

/** How a command, or a whole task, ended. */
export type Ending =
  | { status: 'passed' }
  /** `wasDisturbed` means that it was killed, ran short of something or lost files, which it may or may not have caused. */
  | { status: 'failed'; detail: string; wasDisturbed: boolean }
  | { status: 'timed-out'; detail: string }
  /** The machine failed it, so it says nothing about the commit. */
  | { status: 'no-verdict'; detail: string }
  | { status: 'stopped' };

/** What the reports of a whole run say. */
export interface TestFindings {
  report?: TestReport;
  /** The tests that were run again by themselves, and the IDs of those that then passed. */
  rerun?: { tests: ListedTest[]; passed: string[] };
  /** It is present if the run failed, and its reports list every failed test. */
  verdict?: TriageVerdict;
}

/** `tests` is present if the command itself ran undisturbed to an end. */
export interface Outcome {
  ending: Ending;
  tests?: TestFindings;
}

/** Where a task stands among a queue's builds. */
export interface TaskPlace {
  queue: string;
  build: string;
  /** It is absent for a build that is one job. */
  job?: string | null;
  shard?: number | null;
  shards?: number;
  headSha: string;
  baseSha: string | null;
  scopes: readonly string[];
}

export const variablesFor = (place: TaskPlace): Task['variables'] => ({
  LANDQ_QUEUE: place.queue,
  LANDQ_BUILD: place.build,
  LANDQ_JOB: place.job ?? ONLY_JOB,
  ...(place.shard && { LANDQ_SHARD: String(place.shard), LANDQ_SHARDS: String(place.shards) }),
  LANDQ_HEAD_SHA: place.headSha,
  LANDQ_BASE_SHA: place.baseSha ?? '',
  LANDQ_SCOPES: place.scopes.join(','),
});
