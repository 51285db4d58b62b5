import type { Kind } from '../../project/kinds';
import type { Reached } from '../../project/reach';

/** A piece of shell that the project runs. */
export interface Step {
  script: string;
  /** From the top of the repository, which is `.`. */
  folder: string;
  env: Record<string, string>;
  /** The words that run the script when it is given after `-c`. */
  shell: string;
  reached: Reached[];
  kinds: Set<Kind | undefined>;
}

/** Steps that run in turn in one checkout. Each check becomes a job. */
export interface Check {
  name: string;
  /** The file that it was found in. */
  from: string;
  steps: Step[];
}

/** Something that the project runs and the config will not. */
export interface LeftOut {
  what: string;
  why: string;
}

export const isKnown = ({ kinds }: Step): boolean => [...kinds].some(Boolean);

export const isCheck = ({ kinds }: Step): boolean =>
  kinds.has('test') || kinds.has('lint') || kinds.has('types');

const TASK_RUNNER = /^(make|just|task|rake|bundle|mvnw?|gradlew?|sbt|bazel)$|\//;

/** Whether a step runs a script or a task whose purpose landq cannot tell. */
const isOpaque = ({ kinds, reached }: Step): boolean =>
  kinds.has(undefined) &&
  reached.some(
    ({ words, via }) =>
      via.length > 0 ||
      (TASK_RUNNER.test(String(words[0])) && !/^bundle (install|config)/.test(words.join(' '))),
  );

/** An opaque step may be the project's tests. The proof shows whether it can fail. */
export const mayTest = ({ steps }: Pick<Check, 'steps'>): boolean =>
  steps.some((step) => step.kinds.has('test') || isOpaque(step));

/** The variables that have the same value in all of these. */
export const sharedVariables = ([first = {}, ...others]: Step['env'][]): Step['env'] =>
  Object.fromEntries(
    Object.entries(first).filter(([name, value]) => others.every((env) => env[name] === value)),
  );
