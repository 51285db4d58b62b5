import type { Migration } from '@landq/database';

/** Every revert names the commit that it undoes, whether a person or stovepipe asked for it. */
export const reverts: Migration = {
  version: 20,
  name: 'reverts',
  statements: [
    'ALTER TABLE requests ADD COLUMN undoes CHAR(40), ADD KEY by_undoes (queue, undoes, n)',
    `UPDATE requests r JOIN requests undone ON undone.queue = r.queue AND undone.n = r.revert_of
       SET r.undoes = JSON_UNQUOTE(JSON_EXTRACT(undone.ending, '$.landedSha'))`,
    `UPDATE requests r JOIN target_commits culprit ON culprit.queue = r.queue AND culprit.revert = r.n
       SET r.undoes = culprit.sha, r.revert_of = culprit.request`,
    `UPDATE requests r JOIN target_commits culprit ON culprit.queue = r.queue AND culprit.request = r.n
       SET r.revert = culprit.revert WHERE culprit.revert > COALESCE(r.revert, 0)`,
  ],
};
