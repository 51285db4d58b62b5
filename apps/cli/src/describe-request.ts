import { inTimeOrder, jobsByBuild, WAIT_LABELS } from '@landq/client';
import {
  type BuildView,
  isSplit,
  jobLabel,
  type Receipt,
  type RequestView,
  type Rerun,
  testLabel,
  type Waited,
} from '@landq/contracts';
import { decidingBuild } from './jobs/choose';
import { jobRow } from './jobs/describe';
import {
  colours,
  colourStatus,
  exactSeconds,
  firstLine,
  refsOf,
  sanitize,
  table,
  timeOfDay,
  timeUntil,
} from './terminal';

function buildRow(build: BuildView): string[] {
  const ahead = build.requests.filter((id) => !build.vouchesFor.includes(id));
  const base = ahead.length > 4 ? `${ahead.at(-1)} and ${ahead.length - 1} others` : ahead.join(', ');
  const details = [build.detail, build.url].filter(Boolean).join(' ');
  return [`  ${build.id}`, colourStatus(build.status), `on ${base || 'the target'}`, firstLine(details)];
}

function describeRerun({ build, whole, tests }: Rerun): string {
  const results = tests.map((test) => `${testLabel(test)} ${test.passed ? 'passed' : 'failed'}`);
  return firstLine(`${whole ? 'all of' : 'in'} build ${build}: ${results.join(', ')}`);
}

const describeWaited = (waited: Waited): string =>
  WAIT_LABELS.filter(([key]) => waited[key] >= 0.05)
    .map(([key, label]) => `${label.toLowerCase()} ${exactSeconds(waited[key])}`)
    .join('; ') || 'no time';

function describeVouchers({ builds, jobs }: Receipt): string {
  if (!isSplit(jobs)) return `build ${builds.join(', ')}`;
  const groups = jobsByBuild(jobs).map(([build, own]) => `${own.map(jobLabel).join(', ')} in build ${build}`);
  return sanitize(groups.join('; '));
}

function describeJobs(build?: BuildView): string[] {
  if (!build || !isSplit(build.jobs)) return [];
  return [colours.dim(`jobs of build ${build.id}`), table(inTimeOrder(build.jobs).map(jobRow))];
}

export function describeRequest(request: RequestView, builds: BuildView[] = []): string {
  const { id, status, changes, waitingOn, expectedAt, scopes, scopeNote, receipt, reason, history } = request;
  const facts = [
    ...changes.map(({ ref, sha }) => ['change', `${sanitize(ref)} at ${sha}`]),
    waitingOn && ['waiting', sanitize(waitingOn)],
    expectedAt && [
      'expected',
      `to land in about ${timeUntil(expectedAt)}${request.expectedIsGuess ? ' (a guess)' : ''}`,
    ],
    scopes && ['scopes', sanitize(scopeNote ?? scopes.join(', '))],
    reason && ['reason', `${reason.kind}: ${sanitize(reason.message).replaceAll('\n', '\n    | ')}`],
    request.brokeTarget && ['broke', `the target: landq logs --validation ${request.brokeTarget.validation}`],
    request.waited && ['waited', describeWaited(request.waited)],
    request.retry && ['retry', request.retry],
    request.revert && ['revert', request.revert],
    request.revertOf && ['reverts', request.revertOf],
    receipt && [
      'receipt',
      `${receipt.oldTip.slice(0, 12)}..${receipt.newTip.slice(0, 12)}, vouched for by ${describeVouchers(receipt)}`,
    ],
    ...(receipt?.jobs ?? []).map(({ url }) => url && ['ci', sanitize(url)]),
    ...(receipt?.reruns ?? []).map((rerun) => ['rerun', describeRerun(rerun)]),
    ...(receipt?.quarantined ?? []).map((test) => [
      'without',
      `${firstLine(testLabel(test))}, in quarantine`,
    ]),
  ].filter((fact) => Array.isArray(fact));

  const steps = history.map(({ at, status: step, actor, note, action }) => [
    `  ${timeOfDay(at)}`,
    colourStatus(step),
    firstLine(actor && !action ? `by ${actor}` : (note ?? '')),
  ]);
  return [
    `${colours.bold(id)} ${colourStatus(status)} (${refsOf(request)})`,
    ...facts.map(([name = '', value]) => `${colours.dim(name.padEnd(8))} ${value}`),
    ...(builds.length > 0 ? [colours.dim('builds'), table(builds.toReversed().map(buildRow))] : []),
    ...describeJobs(decidingBuild(request, builds)),
    colours.dim('history'),
    table(steps),
  ].join('\n');
}
