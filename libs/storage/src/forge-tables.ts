import { table } from '@landq/database';

export interface ForgeStateRow {
  queue: string;
  /** Commands from before landq first watched the repository were not meant for it. */
  beganAt: number;
  /** The latest comment or label seen, by the forge's clock. */
  readUpTo: number;
  polledAt: number;
  /** What the last look at the forge ran into. */
  fault: string | null;
  /** The one replica that talks to the forge just now. */
  owner: string | null;
  leaseUntil: number;
}
export const forgeStates = table<ForgeStateRow>('forge_states', { key: ['queue'] });

/** The comments and labels that have been acted on, for as long as a poll may see them again. */
export const forgeCommands = table<{ queue: string; id: string; givenAt: number }>('forge_commands', {
  key: ['queue', 'id'],
});

export interface RequestPullRow {
  queue: string;
  pull: number;
  request: number;
  /** It lasts only while the label is on. */
  byLabel: boolean;
  /** When the forge was told how the request ended. */
  settledAt: number | null;
  /** Where its failed candidate is kept on the remote. */
  keptRef: string | null;
}
export const requestPulls = table<RequestPullRow>('request_pulls', {
  key: ['queue', 'pull', 'request'],
  flags: ['byLabel'],
});

/** What a pull request's comment and status last said. */
export interface PullReportRow {
  queue: string;
  pull: number;
  commentId: number | null;
  commentHash: string | null;
  statusHash: string | null;
  expectedAt: number | null;
  /** The answer to a command that was not carried out. */
  reply: string | null;
  repliedAt: number | null;
  replyDue: boolean;
  updatedAt: number;
}
export const pullReports = table<PullReportRow>('pull_reports', {
  key: ['queue', 'pull'],
  flags: ['replyDue'],
});
