import type { QueueClient } from '@landq/client';
import {
  type BuildView,
  jobLabel,
  type JobView,
  type RequestView,
  type ValidationView,
} from '@landq/contracts';
import { UserError } from '@landq/faults';
import type { Command } from 'commander';
import { type ClientOptions, connectQueue, connectRequest, wholeNumber } from '../connect';
import { labelOf } from './describe';

export type ChoiceOptions = ClientOptions & { build?: number; validation?: number; job?: string };

/** The build, validation or job that a command line names. */
export type Choice = { client: QueueClient } & (
  | { kind: 'build'; view: BuildView }
  | { kind: 'validation'; view: ValidationView }
  | { kind: 'job'; view: JobView }
);

export const withChoiceOptions = (command: Command): Command =>
  command
    .option('--build <n>', 'this build, instead of the one that decides the request', wholeNumber)
    .option('--validation <n>', "one of stovepipe's validations", wholeNumber)
    .option('--job <job>', 'one job: its ID, or a name such as lint, "test (web)", test:web or e2e:2');

/** The build that decided a request, or else its newest build that can still decide it. `builds` are newest first. */
export const decidingBuild = ({ reason, receipt }: RequestView, builds: BuildView[]): BuildView | undefined =>
  builds.find(({ id }) => id === reason?.build) ??
  builds.find(({ id }) => receipt?.builds.includes(id)) ??
  builds.find(({ inPlay }) => inPlay) ??
  builds[0];

async function buildOf(client: QueueClient, n: number): Promise<BuildView> {
  const request = await client.request(n);
  const { id, reason } = request;
  if (reason?.build) return client.build(reason.build);
  const build = decidingBuild(request, await client.buildsFor(n));
  if (!build) throw new UserError('not-found', `${id} has no build${reason ? '' : ' yet'}.`);
  return build;
}

/** Drops the punctuation of a job's label, since people type it in many ways. */
const wordsOf = (label: string): string =>
  `${label
    .replace(/([\s(,:/])shard\b/, '$1')
    .replace(/[\s(),:/#]+/g, ' ')
    .trim()} `;

/** The start of a label is enough, if only one job has it. */
function jobNamed(typed: string, jobs: JobView[], owner: string): JobView {
  const tests = [
    (job: JobView) => jobLabel(job) === typed,
    (job: JobView) => wordsOf(jobLabel(job)) === wordsOf(typed),
    (job: JobView) => wordsOf(jobLabel(job)).startsWith(wordsOf(typed)),
  ];
  const found = tests.map((test) => jobs.filter(test)).find(({ length }) => length > 0) ?? [];
  if (found[0] && found.length === 1) return found[0];
  const choices = (found[0] ? found : jobs).map((job) => `\n  ${job.id}  ${labelOf(job)}`).join('');
  const what = `${found[0] ? 'Several jobs' : 'None of the jobs'} of ${owner} match ${JSON.stringify(typed)}`;
  throw new UserError('not-found', `${what}.${choices && ` Name one of these:${choices}`}`);
}

export async function choose(id: string | undefined, options: ChoiceOptions): Promise<Choice> {
  const { build, validation, job } = options;
  const isJobId = /^\d{1,15}$/.test(job ?? '');
  const isBare = id === undefined && build === undefined && validation === undefined;
  if (isBare && !isJobId)
    throw new UserError('bad-id', "Name a request, or a build with --build, or a job's ID with --job.");

  const [client, n] = id === undefined ? [await connectQueue(options), 0] : await connectRequest(id, options);
  if (isJobId) return { client, kind: 'job', view: await client.job(Number(job)) };
  const whole: Choice =
    validation === undefined
      ? {
          client,
          kind: 'build',
          view: await (build === undefined ? buildOf(client, n) : client.build(build)),
        }
      : { client, kind: 'validation', view: await client.validation(validation) };
  if (job === undefined) return whole;
  if (id === undefined || build !== undefined || validation !== undefined)
    return { client, kind: 'job', view: jobNamed(job, whole.view.jobs, `${whole.kind} ${whole.view.id}`) };

  // The build that confirms a failure has only that job, so each other one is taken from the latest build that has it.
  const builds = [...(await client.buildsFor(n)).reverse(), whole.view];
  const latest = new Map(builds.flatMap(({ jobs }) => jobs).map((each) => [jobLabel(each), each]));
  return { client, kind: 'job', view: jobNamed(job, [...latest.values()], `${client.queue}/${n}`) };
}
