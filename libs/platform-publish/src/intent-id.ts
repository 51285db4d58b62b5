import { randomUUID } from 'node:crypto';

export type IntentId = string & { readonly brand: 'IntentId' };
export type Cause = readonly (string | number)[];

const MAX_LENGTH = 400;

// An entity is `<queue>`, `<queue>/<n>` or `<queue>/<kind>/<n>`. Listing the kinds keeps an ID unambiguous.
const KIND = 'batch|build|landing|agent|validation|commit|dead-letter';
const ENTITY = new RegExp(`^[^/]+(/\\d+|/(${KIND})/[^/]+)?$`);
const READS_AS_ENTITY = new RegExp(`^(\\d+|${KIND})$`);

/** Makes an ID for one event in an entity's life. It is the same each time that cause is published, and differs between causes. */
export function intentId(entity: string, ...cause: Cause): IntentId {
  const segments = cause.map(String);
  if (!ENTITY.test(entity)) throw new Error(`"${entity}" is not an entity's ID`);
  if (cause.some((segment) => segment === '' || segment === undefined || segment === null)) {
    throw new Error(`an intent ID for ${entity} has an empty segment`);
  }
  if (!entity.includes('/') && READS_AS_ENTITY.test(segments[0] ?? '')) {
    throw new Error(`the cause "${segments[0]}" would read as part of an entity of ${entity}`);
  }

  const id = [entity, ...segments.map(encodeURIComponent)].join('/');
  if (id.length > MAX_LENGTH) throw new Error(`an intent ID for ${entity} is over ${MAX_LENGTH} characters`);
  return id as IntentId;
}

/** Makes an ID that is never deduplicated. Use it only for a reminder that repeats until it takes effect, and say why. */
export const uniqueId = (entity: string): IntentId => intentId(entity, 'nudge', randomUUID());
