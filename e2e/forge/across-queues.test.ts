import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { QueueClient } from '@landq/client';
import { TestRepo } from '@landq/testing';
import { GitHubStage, playsOn } from './index';

test(
  'a pull request waits for one of another queue, and a circle across queues is refused',
  playsOn(GitHubStage.create)({ unstarted: true }, async (scene) => {
    const { world, stage } = scene;
    mkdirSync(join(world.folder, 'api'));
    const repo = await TestRepo.create(join(world.folder, 'api'));
    const other = await GitHubStage.create(repo);
    const api = { repo: repo.remote, forge: { url: other.url } };
    world.options.config = (main) => ({ defaults: main, queues: { main: {}, api } });
    const addressIn = ({ url, name }, number) => `${url}/${name}/pull/${number}`;
    try {
      await world.start();
      world.ci.runFreely();
      await repo.commit('field', { field: '' });
      const upper = await scene.open('page', undefined, { body: `Depends-On: ${addressIn(other, 1)}` });
      const lower = await other.open('field', { body: `Depends-On: ${addressIn(stage, upper)}` });
      await expect(world.submit(`#${upper}`)).rejects.toThrow(/circle: #1 → \S+acme\/shop#1 → #1/);

      await other.describe(lower, '');
      const request = await world.submit(`#${upper}`);
      await world.waitingOn(request, /acme\/shop#1 to land, which #1 depends on/);
      await new QueueClient(world.api.connection, 'api').submit({ changes: [`#${lower}`] });
      expect(await world.outcomes(request)).toEqual(['landed']);
      expect(await repo.files()).toContain('field');
    } finally {
      await world.stop();
      await other.end();
    }
  }),
);
