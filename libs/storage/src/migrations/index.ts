import type { Migration } from '@landq/database';
import { pipeline } from './001-pipeline';
import { forge } from './002-forge';
import { agents } from './003-agents';
import { stovepipe } from './004-stovepipe';
import { tokens } from './005-tokens';
import { runs } from './006-runs';
import { requestCounts } from './007-request-counts';
import { verdicts } from './008-verdicts';
import { destinations } from './009-destinations';
import { forecasts } from './010-forecasts';
import { tests } from './011-tests';
import { pulls } from './012-pulls';
import { team } from './013-team';
import { agentWork } from './014-agent-work';
import { agentClones } from './015-agent-clones';
import { forgivenPasses } from './016-forgiven-passes';
import { configFiles } from './017-config-files';
import { backfills } from './018-backfills';
import { holds } from './019-holds';
import { reverts } from './020-reverts';
import { spentColumns } from './021-spent-columns';
import { formerStandings, standings } from './022-standings';
import { formerRuns, jobs } from './024-jobs';
import { artifacts } from './026-artifacts';
import { confirmations } from './027-confirmations';
import { workflowReruns } from './028-workflow-reruns';
import { autoLands } from './029-auto-lands';
import { earlyBuilds } from './030-early-builds';
import { tokenQueues } from './031-token-queues';
import { pods } from './032-pods';
import { formerReplies, replyPieces } from './033-reply-pieces';
import { outcomes } from './035-outcomes';
import { endingOrder } from './036-ending-order';
import type { Upgrader } from './upgrader';

export const migrations: Migration<Upgrader>[] = [
  pipeline,
  forge,
  agents,
  stovepipe,
  tokens,
  runs,
  requestCounts,
  verdicts,
  destinations,
  forecasts,
  tests,
  pulls,
  team,
  agentWork,
  agentClones,
  forgivenPasses,
  configFiles,
  backfills,
  holds,
  reverts,
  spentColumns,
  standings,
  formerStandings,
  jobs,
  formerRuns,
  artifacts,
  confirmations,
  workflowReruns,
  autoLands,
  earlyBuilds,
  tokenQueues,
  pods,
  replyPieces,
  formerReplies,
  outcomes,
  endingOrder,
];
