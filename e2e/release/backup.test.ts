import { join } from 'node:path';
import { allOf, listQueues, QueueClient } from '@landq/client';
import { openDatabase } from '@landq/database';
import { runCli } from '../support';
import { testServers } from './support/database';
import { Pin, pinnedVersions } from './support/pin';
import { restore } from './support/restore';

test.each(pinnedVersions())(
  'a backup of what release %s stored is restored whole, and held',
  async (version) => {
    const { site } = await restore(Pin.of(version), join(__dirname, '../..'), testServers());
    const landq = (...args) => runCli(args, { LANDQ_MYSQL_URL: site.database.url }, site.folder);
    const db = await openDatabase(site.database.url);
    try {
      const requests = await db.rows("SELECT CONCAT(queue, '/', n) AS id, status FROM requests");
      const tokens = await db.rows('SELECT name, hash FROM tokens ORDER BY name');
      expect(await landq('backup', 'old.backup')).toMatchObject({ code: 0 });
      await db.run('DELETE FROM requests');
      // A restore closes every connection that uses the database, and the site needs its own to drop it.
      await site.database.query('USE information_schema');
      expect(await landq('restore', 'old.backup', '--keep-tokens')).toMatchObject({ code: 0, stderr: '' });

      await site.start('gateway');
      const queues = await listQueues(site.connection);
      expect(queues.filter(({ pausedBy }) => pausedBy !== 'landq restore')).toEqual([]);
      for (const { name } of queues) {
        const read = await allOf(new QueueClient(site.connection, name).requests);
        const stored = requests.filter(({ id }) => id.startsWith(`${name}/`));
        expect(read.map(({ id, status }) => `${id} ${status}`).sort()).toEqual(
          stored.map(({ id, status }) => `${id} ${status}`).sort(),
        );
      }
      expect(await db.rows('SELECT name, hash FROM tokens ORDER BY name')).toEqual(tokens);
    } finally {
      await db.close();
      await site.destroy();
    }
  },
);
