import { UserError } from '@landq/contracts';
import { coversAll, EVERY_SCOPE, isEvery, unionOf } from '@landq/planner';
import { distance } from 'fastest-levenshtein';
import { z } from 'zod';
import type { Change } from './change';

const Name = z.union([z.string().trim().min(1), z.number().transform(String)], 'expected a name');
const asNumber = (value: unknown): unknown =>
  typeof value === 'string' && /^\s*-?\d+(\.\d+)?\s*$/.test(value) ? Number(value) : value;
const numeric = (schema: z.ZodNumber) => z.preprocess(asNumber, schema);
const Seconds = numeric(z.number().min(0).max(1e12));

const TraceLine = z.object({
  id: Name,
  atSec: Seconds,
  pushedSec: Seconds.nullish(),
  scopes: z.array(Name),
  estimateSec: Seconds.nullish(),
  buildSec: Seconds.nullish(),
  jobSec: z.record(z.string().regex(/^[^\s*]+$/, 'expected a scope'), Seconds).nullish(),
  failAt: numeric(z.number().min(0).max(1)).nullish(),
  priority: numeric(z.number()).nullish(),
  breaks: Name.nullish(),
  clashes: z.array(z.object({ with: Name, scope: Name })).nullish(),
});

/**
 * A misspelling of one of these would silently change the result, so it is refused. Any other unknown field
 * is ignored.
 */
const OPTIONAL_FIELDS = ['jobSec', 'pushedSec', 'estimateSec', 'failAt', 'priority', 'breaks', 'clashes'];

type Refuse = (problem: string) => never;

/**
 * Parses a trace, which has one JSON object on each line, in any order. `source` is its name in error
 * messages.
 */
export function parseTrace(text: string, source: string): Change[] {
  const read = new Map<string, { change: Change; line: number; refuse: Refuse }>();
  for (const [index, content] of text.split(/\r\n|\r|\n/).entries()) {
    if (content.trim() === '') continue;
    const refuse: Refuse = (problem) => {
      throw new UserError('bad-trace', `${source}, line ${index + 1}: ${problem}`);
    };
    const change = parseLine(content.trim(), refuse);
    const earlier = read.get(change.id);
    if (earlier) refuse(`the id "${change.id}" is already used on line ${earlier.line}`);
    const [first] = read.values();
    if (first && !first.change.jobSec !== !change.jobSec)
      refuse(
        `give jobSec on every line or on none; line ${first.line} ${change.jobSec ? 'lacks' : 'has'} it`,
      );
    read.set(change.id, { change, line: index + 1, refuse });
  }
  if (read.size === 0) throw new UserError('bad-trace', `${source} holds no changes`);

  for (const { change, refuse } of read.values()) {
    for (const clash of change.clashes ?? []) {
      const other = read.get(clash.with)?.change;
      if (!other || other === change) refuse(`clashes: "${clash.with}" is no other change of the trace`);
      else if (![change, other].every(({ scopes }) => coversAll(scopes, [clash.scope]))) {
        refuse(`clashes: "${clash.scope}" must be a scope of both "${change.id}" and "${other.id}"`);
      }
    }
  }
  return [...read.values()].map(({ change }) => change);
}

function parseLine(content: string, refuse: Refuse): Change {
  let json: unknown;
  try {
    json = JSON.parse(content);
  } catch (error) {
    refuse(`not JSON (${(error as Error).message}); a trace is UTF-8 text with one JSON object a line`);
  }
  const parsed = TraceLine.safeParse(json);
  if (!parsed.success) {
    refuse(
      parsed.error.issues
        .map(({ path, message }) => `${path.join('.') || 'the line'}: ${message}`)
        .join('; '),
    );
  }
  for (const key of Object.keys(json as object).filter((name) => !Object.hasOwn(TraceLine.shape, name))) {
    const meant = OPTIONAL_FIELDS.find(
      (field) => distance(field.toLowerCase(), key.trim().toLowerCase()) <= 2,
    );
    if (meant) refuse(`unknown field "${key}"; did you mean "${meant}"?`);
  }

  const {
    scopes: listed,
    estimateSec,
    failAt,
    priority,
    breaks,
    clashes,
    buildSec,
    jobSec,
    pushedSec,
    ...rest
  } = parsed.data;
  const scopes = listed.length === 0 ? [EVERY_SCOPE] : unionOf(listed);
  if (breaks && !coversAll(scopes, [breaks])) refuse(`breaks: "${breaks}" is not one of the change's scopes`);
  if (pushedSec && pushedSec > rest.atSec) refuse('pushedSec: a change cannot be pushed after its atSec');
  return {
    ...rest,
    ...(typeof pushedSec === 'number' && { pushedSec }),
    scopes,
    ...(jobSec
      ? jobsOf(jobSec, scopes, breaks, refuse)
      : { buildSec: buildSec ?? refuse('buildSec: give it, or jobSec') }),
    ...(typeof estimateSec === 'number' && { estimateSec }),
    failAt: failAt ?? 1,
    ...(priority && { priority }),
    ...(breaks && { breaks }),
    ...(clashes && { clashes }),
  };
}

function jobsOf(
  jobSec: Record<string, number>,
  scopes: string[],
  breaks: string | null | undefined,
  refuse: Refuse,
): Pick<Change, 'buildSec' | 'jobSec'> {
  const names = Object.keys(jobSec);
  const stray = names.find((name) => !coversAll(scopes, [name]));
  if (stray) refuse(`jobSec: "${stray}" is not one of the change's scopes`);
  const absent = [...(isEvery(scopes) ? [] : scopes), ...(breaks ? [breaks] : [])].find(
    (scope) => !names.includes(scope),
  );
  if (absent || names.length === 0) refuse(`jobSec: it has no job for "${absent ?? EVERY_SCOPE}"`);
  return { jobSec, buildSec: Object.values(jobSec).reduce((sum, sec) => sum + sec, 0) };
}

export const formatTrace = (trace: readonly Change[]): string =>
  trace
    .map((change) => `${JSON.stringify(change.jobSec ? { ...change, buildSec: undefined } : change)}\n`)
    .join('');
