import { createTable, type Migration } from '@landq/database';

const RUN_COLUMNS = `repeats, settings, head_sha, base_sha, detail, url, ref, ref_on_remote, owner, lease_until, deadline,
  created_at, started_at, ended_at`;

/** A try or a validation whose scopes are not known yet gets its job when it is started. */
const TRY_HAS_BEGUN = `(try_n IS NULL OR status <> 'queued' OR head_sha IS NOT NULL)`;
const VALIDATION_HAS_BEGUN = `(status <> 'queued' OR ref IS NOT NULL)`;

/**
 * Makes each build and validation one job, and stores validations among the builds. A build's job takes the build's
 * number, and the validations' jobs come after those.
 */
export const jobs: Migration = {
  version: 24,
  name: 'jobs',
  statements: [
    createTable(
      'jobs',
      `queue VARCHAR(64) NOT NULL,
       n INT NOT NULL,
       kind VARCHAR(10) NOT NULL,
       build INT NOT NULL,
       try_n INT,
       name VARCHAR(64),
       scope VARCHAR(200),
       shard INT,
       status VARCHAR(10) NOT NULL,
       standing VARCHAR(10) NOT NULL,
       covers MEDIUMTEXT NOT NULL,
       batches MEDIUMTEXT NOT NULL,
       vouches INT NOT NULL,
       target_version INT NOT NULL,
       reused_from INT,
       repeats VARCHAR(100) NOT NULL,
       settings CHAR(40),
       head_sha CHAR(40),
       base_sha CHAR(40),
       detail TEXT,
       url TEXT,
       ref VARCHAR(200),
       ref_on_remote BOOLEAN NOT NULL DEFAULT FALSE,
       owner VARCHAR(100),
       lease_until BIGINT,
       deadline BIGINT,
       created_at BIGINT NOT NULL,
       started_at BIGINT,
       ended_at BIGINT,
       PRIMARY KEY (queue, n),
       KEY by_build (queue, kind, build),
       KEY by_standing (queue, standing, n),
       KEY by_status (queue, status, n),
       KEY by_name (queue, kind, name, scope, shard, n),
       KEY by_end (queue, ended_at),
       KEY with_ref (queue, ref_on_remote)`,
    ),
    createTable(
      'job_logs',
      `queue VARCHAR(64) NOT NULL, n INT NOT NULL, end_offset BIGINT NOT NULL, bytes MEDIUMBLOB NOT NULL,
       PRIMARY KEY (queue, n, end_offset)`,
    ),
    createTable(
      'job_tests',
      'queue VARCHAR(64) NOT NULL, n INT NOT NULL, data MEDIUMTEXT NOT NULL, PRIMARY KEY (queue, n)',
    ),
    `ALTER TABLE queues ADD COLUMN last_validation INT NOT NULL DEFAULT 0, ADD COLUMN last_job INT NOT NULL DEFAULT 0`,
    `UPDATE queues LEFT JOIN stovepipes ON stovepipes.queue = queues.name
       SET queues.last_validation = COALESCE(stovepipes.last_validation, 0),
           last_job = last_build + COALESCE(stovepipes.last_validation, 0)`,
    'ALTER TABLE batches ADD COLUMN listed MEDIUMTEXT',
    'ALTER TABLE landings ADD COLUMN jobs MEDIUMTEXT',
    `UPDATE landings SET jobs = '[]' WHERE builds IS NOT NULL`,
    `ALTER TABLE builds
       ADD COLUMN kind VARCHAR(10) NOT NULL DEFAULT 'build',
       ADD COLUMN jobs MEDIUMTEXT,
       ADD COLUMN commit_n INT,
       ADD COLUMN purpose VARCHAR(10),
       MODIFY covers MEDIUMTEXT,
       DROP PRIMARY KEY, ADD PRIMARY KEY (queue, kind, n),
       DROP KEY by_status, ADD KEY by_status (queue, kind, status, n),
       DROP KEY by_end, ADD KEY by_end (queue, kind, ended_at),
       ADD KEY by_commit (queue, commit_n)`,

    `REPLACE INTO jobs (queue, n, kind, build, try_n, status, standing, covers, batches, vouches, target_version, ${RUN_COLUMNS})
       SELECT queue, n, 'build', n, try_n, status, standing, covers, batches, vouches, target_version, ${RUN_COLUMNS}
       FROM builds WHERE kind = 'build' AND ${TRY_HAS_BEGUN}`,
    // A conflict is tried again, since its job must now say where it lies.
    `UPDATE jobs SET standing = 'retired' WHERE status = 'conflict'`,
    `UPDATE builds SET jobs = IF(${TRY_HAS_BEGUN}, CONCAT('[', n, ']'), '[]') WHERE kind = 'build'`,

    `REPLACE INTO jobs (queue, n, kind, build, status, standing, covers, batches, vouches, target_version, ${RUN_COLUMNS})
       SELECT queue, last_build + n, 'validation', n, IF(status = 'error', 'lost', status),
         IF(ended_at IS NULL, 'open', 'retired'), COALESCE(covers, '[]'), '[]', 0, 0, ${RUN_COLUMNS}
       FROM validations JOIN (SELECT name, last_build FROM queues) AS counts ON name = queue
       WHERE ${VALIDATION_HAS_BEGUN}`,
    `REPLACE INTO builds (queue, kind, n, status, jobs, covers, batches, vouches, target_version, target_sha, commit_n,
         purpose, head_sha, base_sha, created_at, started_at, ended_at)
       SELECT queue, 'validation', n, status, IF(${VALIDATION_HAS_BEGUN}, CONCAT('[', last_build + n, ']'), '[]'), covers,
         '[]', 0, 0, COALESCE(commit_sha, head_sha), commit_n, purpose, COALESCE(commit_sha, head_sha), base_sha,
         created_at, started_at, ended_at
       FROM validations JOIN (SELECT name, last_build FROM queues) AS counts ON name = queue
         LEFT JOIN (SELECT queue, n AS commit_n, sha AS commit_sha FROM target_commits) AS commits USING (queue, commit_n)`,

    `REPLACE INTO job_logs
       SELECT queue, SUBSTRING_INDEX(run, '/', -1) + IF(run LIKE 'build/%', 0, last_build), end_offset, bytes
       FROM log_chunks JOIN queues ON name = queue`,
    `REPLACE INTO job_tests
       SELECT queue, n + IF(kind = 'build', 0, last_build), data FROM run_tests JOIN queues ON name = queue`,
  ],
};

/** It is a migration of its own, because the one above could not be repeated once these are gone. */
export const formerRuns: Migration = {
  version: 25,
  name: 'former-runs',
  statements: [
    'DROP TABLE IF EXISTS validations, log_chunks, run_tests',
    'ALTER TABLE stovepipes DROP COLUMN last_validation',
    'UPDATE builds SET detail = NULL',
    `ALTER TABLE builds DROP KEY by_standing, DROP KEY with_ref,
       DROP COLUMN standing, DROP COLUMN repeats, DROP COLUMN settings, DROP COLUMN target_version, DROP COLUMN url,
       DROP COLUMN ref, DROP COLUMN ref_on_remote, DROP COLUMN owner, DROP COLUMN lease_until, DROP COLUMN deadline`,
  ],
};
