import type { BuildView, RequestView } from '@landq/contracts';
import { clock, colours, firstLine, fromNow, plain, refsOf, table, tinted } from './output';

function buildRow(build: BuildView): string[] {
  const beneath = build.requests.filter((id) => !build.vouchesFor.includes(id));
  const ground =
    beneath.length > 4 ? `${beneath.at(-1)} and ${beneath.length - 1} others` : beneath.join(', ');
  const more = [build.detail, build.url].filter(Boolean).join(' ');
  return [`  ${build.id}`, tinted(build.status), `on ${ground || 'the target'}`, firstLine(more)];
}

export function describeRequest(request: RequestView, builds: BuildView[] = []): string {
  const { id, status, changes, waitingOn, expectedAt, scopes, scopeNote, receipt, reason, history } = request;
  const facts = [
    ...changes.map(({ ref, sha }) => ['change', `${plain(ref)} at ${sha}`]),
    waitingOn && ['waiting', plain(waitingOn)],
    expectedAt && ['expected', `to land in about ${fromNow(expectedAt)}`],
    scopes && ['scopes', plain(scopeNote ?? scopes.join(', '))],
    reason && ['reason', `${reason.kind}: ${plain(reason.message).replaceAll('\n', '\n    | ')}`],
    receipt && [
      'receipt',
      `${receipt.oldTip.slice(0, 12)}..${receipt.newTip.slice(0, 12)}, vouched for by build ${receipt.builds.join(', ')}`,
    ],
  ].filter((fact) => Array.isArray(fact));

  const steps = history.map(({ at, status: step, actor, note }) => [
    `  ${clock(at)}`,
    tinted(step),
    firstLine(actor ? `by ${actor}` : (note ?? '')),
  ]);
  return [
    `${colours.bold(id)} ${tinted(status)} (${refsOf(request)})`,
    ...facts.map(([name = '', value]) => `${colours.dim(name.padEnd(8))} ${value}`),
    ...(builds.length > 0 ? [colours.dim('builds'), table(builds.toReversed().map(buildRow))] : []),
    colours.dim('history'),
    table(steps),
  ].join('\n');
}
