import { isOwnToken } from '@landq/access';
import { Reload, ReloadView, UserError } from '@landq/contracts';
import pLimit from 'p-limit';
import { bearerOf } from '../auth';
import { reload } from '../reload/reload';
import type { Routes } from '../route';

export const configRoutes: Routes = (api, context) => {
  const oneAtATime = pLimit(1);
  api.post('/v1/config/reload', {
    schema: {
      summary: 'Check a config, and put it in force on every worker',
      body: Reload.nullish(),
      response: { 200: ReloadView },
    },
    async handler(request) {
      const wanted = request.body ?? {};
      // A config names commands and secrets, so sending one is as strong as logging in to the workers' machines.
      if (wanted.text !== undefined && !(await isOwnToken(context.settings, bearerOf(request))))
        throw new UserError(
          'forbidden',
          "Only landq's own token may send a config. An admin may reload the gateway's own file.",
        );
      return oneAtATime(reload, context, wanted, request.actor);
    },
  });
};
