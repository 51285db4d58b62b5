import type { Strategy } from '@landq/contracts';
import type { Pull } from './pull';

/** What a pull request still lacks. `on` completes the sentence "Waiting for ...". */
export interface Lack {
  /** Checks finish by themselves, a person may never act, and a rule holds every pull request alike. */
  for: 'checks' | 'person' | 'rule';
  on: string;
}

/** One check's name, or a pattern that stands for several. */
export interface RequiredCheck {
  name: string;
  fits(name: string): boolean;
  /** The ID of the only App whose report counts. */
  app?: number;
}

/** A pull request as it is to land. */
export interface Subject {
  pull: Pull;
  strategy: Strategy;
  /** The pull requests that land before it in the same push. */
  beneath: number[];
}

/** A rule that only one forge has, with landq's test of it. */
export interface Condition {
  /** It completes the sentence "A pull request needs ...". It is absent if the target need not be protected for it. */
  name?: string;
  lackOf(subject: Subject): Promise<Lack | undefined>;
}

/** What the forge has confirmed about one head. A forge stops answering once the target has moved past that head. */
export interface Confirmations {
  /** Returns the names of the rules. */
  read(): Promise<string[]>;
  store(rules: string[]): Promise<void>;
}

/** What landq has read of a pull request when it asks for the forge's verdict. */
export interface Question {
  pull: Pull;
  approvals: number;
  /** landq changed its base after it was approved. */
  wasRetargeted: boolean;
  /** The required checks that passed, but whose App landq could not identify. */
  unverified: string[];
  confirmed: Confirmations;
}

/** The forge's own answer to whether a pull request meets the rules. */
export interface Verdict {
  /** What only the forge can judge, each in words that complete "A pull request needs ...". */
  demands: string[];
  /** The answer can be had only until the target moves, so it is asked for while the request still waits. */
  isFleeting: boolean;
  lackOf(question: Question): Promise<Lack | undefined>;
}

/** A rule that holds every request, because it forbids landing, or because neither the forge nor landq can judge it. */
export interface Obstacle {
  /** A clause with no full stop, such as "main is locked". */
  what: string;
  fix: string;
}

/** A rule that lets only some writers merge. */
export interface MergeLimit {
  /** Its name in `acceptRules`. */
  rule: string;
  /** Returns why the user may not merge, as a clause with no full stop. */
  refusalOf(user: string): Promise<string | undefined>;
  /** For `landq doctor`: what keeps it from letting anybody give a command. `login` is landq's own account. */
  flaw(login: string): Promise<Obstacle | undefined>;
}

/** What a branch's protection asks of a pull request. */
export interface Rules {
  /** The branch takes changes only through pull requests, even if it asks nothing else of them. */
  requiresPull: boolean;
  approvals: number;
  checks: RequiredCheck[];
  signedOnly: boolean;
  /** The rules that allow only some strategies. */
  strategies: { rule: string; allowed: Strategy[] }[];
  conditions: Condition[];
  verdict?: Verdict;
  obstacles: Obstacle[];
  mergeLimits: MergeLimit[];
}

export const NO_RULES: Rules = {
  requiresPull: false,
  approvals: 0,
  checks: [],
  signedOnly: false,
  strategies: [],
  conditions: [],
  obstacles: [],
  mergeLimits: [],
};

export const needsPerson = (on: string): Lack => ({ for: 'person', on });

/** Ends the fix for a rule that an admin may let landq pass. */
export const orAccept = (...rules: string[]): string =>
  `or let landq pass it with "acceptRules: [${rules.join(', ')}]"`;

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
