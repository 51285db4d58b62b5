import type { Strategy } from '@landq/contracts';
import type { Pull } from './pull';

/** What a pull request still lacks. `on` completes the sentence "Waiting for ...". */
export interface Lack {
  /** Checks finish by themselves, a person may never act, and a rule holds every pull request alike. */
  for: 'checks' | 'person' | 'rule';
  on: string;
}

/** How landq would land a pull request. */
export interface Manner {
  strategy: Strategy;
  signs: boolean;
}

/** A rule that only one forge has, with the test of it. */
export interface Condition {
  /** It completes the sentence "A pull request needs ...". It is absent if the rule may turn out not to be set. */
  name?: string;
  /** The forge judges it by the rules of the pull request's base, so that base must be the target. */
  needsTargetAsBase?: boolean;
  lackOf(pull: Pull, manner: Manner): Promise<Lack | undefined>;
}

/** A rule that holds every request, because it forbids landing, or because landq cannot check it. */
export interface Obstacle {
  /** A clause with no full stop, such as "main is locked". */
  what: string;
  fix: string;
}

/** What a branch's protection asks of a pull request. */
export interface Rules {
  /** The branch takes changes only through pull requests, even if it asks nothing else of them. */
  requiresPull: boolean;
  approvals: number;
  /** The names of the required checks, in which `*` stands for any text. */
  checks: string[];
  /** For each check that counts only if one App reports it, the ID of that App. */
  checkApps: Map<string, number>;
  conditions: Condition[];
  obstacles: Obstacle[];
}

export const needsPerson = (on: string): Lack => ({ for: 'person', on });

export const unknownRule = (branch: string, name: string): Obstacle => ({
  what: `${branch} has the rule ${JSON.stringify(name)}, which landq does not know`,
  fix: 'Turn the rule off, or upgrade landq.',
});

/** The names of the settings that are turned on and are not among `known`. A forge may add one at any time. */
export function unknownSettings(settings: object, known: string[]): string[] {
  const isOn = (value: unknown): boolean =>
    typeof value === 'object' && value !== null
      ? 'enabled' in value
        ? Boolean(value.enabled)
        : Object.keys(value).length > 0
      : Boolean(value);
  return Object.entries(settings).flatMap(([name, value]) =>
    known.includes(name) || !isOn(value) ? [] : name,
  );
}
