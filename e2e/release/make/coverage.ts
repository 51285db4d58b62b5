import type { EmptyDatabase } from '../support/database';

/** The values that the fixture must hold, by the query that lists them. */
const WANTED: Record<string, string> = {
  'status FROM requests': 'accepted speculating landing landed rejected cancelled error',
  "JSON_VALUE(ending, '$.reason.kind') FROM requests":
    'landed already-landed conflict build-failed build-timeout stale invalid cancelled internal',
  'strategy FROM requests': 'squash rebase merge',
  'status FROM requests WHERE hold IS NOT NULL': 'accepted',
  'status FROM requests WHERE held_by IS NOT NULL': 'accepted',
  'status FROM requests WHERE deferred_ending IS NOT NULL': 'landing',
  'status FROM requests WHERE ending IS NOT NULL AND ended_at IS NULL': 'accepted',
  'state FROM batches': 'waiting landing merged dropped',
  'state FROM batches WHERE place IS NOT NULL': 'merged',
  'status FROM builds WHERE ref IS NULL':
    'queued running stopping passed failed timed-out conflict cancelled lost',
  'status FROM builds WHERE ref IS NOT NULL': 'queued running stopping passed failed cancelled',
  'state FROM landings': 'dispatched pushing finished recorded',
  "JSON_VALUE(result, '$.kind') FROM landings": 'landed refused returned',
  "state FROM landings WHERE JSON_CONTAINS_PATH(result, 'one', '$.untested')": 'recorded',
  "state FROM landings WHERE JSON_CONTAINS_PATH(result, 'one', '$.ended')": 'recorded',
  'status FROM validations WHERE deadline IS NULL':
    'queued running stopping passed failed timed-out lost error',
  'status FROM validations WHERE deadline IS NOT NULL': 'running passed failed cancelled',
  'purpose FROM validations': 'head search scope',
  'revert_of IS NULL FROM requests WHERE undoes IS NOT NULL': '0 1',
  "JSON_VALUE(data, '$.type') FROM events": 'request build target queue verdict action',
  'state FROM messages': 'pending consumed dead',
  "topic FROM messages WHERE state = 'pending'":
    'batch speculate build runway merge-signal conclude webhook forge agent agent-turn validate promote dlq',
  'topic FROM messages': 'stovepipe revert',
  'role FROM tokens': 'read submit ci admin',
  'signed_in FROM sessions': '0 1',
  "JSON_EXTRACT(turn, '$.begun') FROM agents": 'true false',
  'deleted FROM agents WHERE stopping IS NOT NULL': '0 1',
  "JSON_VALUE(permissions, '$[0].kind') FROM agents": 'edit',
  'has_held_message FROM agents': '0 1',
  'name FROM agents WHERE earlier_questions IS NOT NULL': 'careful',
  'unheard FROM agent_rows': '0 1',
  'role FROM agent_rows WHERE activity IS NOT NULL AND cut_short IS NOT NULL': 'assistant',
  'kind FROM actions':
    'pause resume freeze unfreeze cancel retry bump revert quarantine lift-quarantine redrive reload',
  "JSON_VALUE(result, '$.status') FROM tries": 'passed failed conflict',
  'build IS NULL FROM tries WHERE result IS NULL': '0',
  'name FROM tests WHERE flakes > 0': 'checkout',
  'name FROM tests WHERE quarantine IS NOT NULL': 'totals',
  'state FROM landings WHERE forgiven IS NOT NULL': 'recorded',
  'kind FROM holds WHERE lifted_at IS NULL': 'freeze dead-letter',
  "source LIKE '%reload%' FROM configs": '0 1',
};

/** Fails if the scenario has missed a state, as it may when the planner changes. */
export async function checkCoverage(database: EmptyDatabase): Promise<void> {
  const missing = [];
  for (const [query, wanted] of Object.entries(WANTED)) {
    const found = (await database.query(`SELECT DISTINCT ${query}`)).map((row) => String(Object.values(row)));
    const absent = wanted.split(' ').filter((value) => !found.includes(value));
    if (absent.length > 0) missing.push(`${query}: ${absent.join(', ')}`);
  }
  if (missing.length > 0) throw new Error(`The fixture lacks:\n${missing.join('\n')}`);
}
