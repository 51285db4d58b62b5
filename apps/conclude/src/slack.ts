import {
  type Culprit,
  pageUrl,
  type RequestView,
  shortSha,
  type TestView,
  type VerdictView,
} from '@landq/contracts';

/** The body of a webhook, as `publishWebhooks` wrote it. */
export type Event = { queue: string } & (
  | { type: 'landed' | 'rejected'; data: RequestView }
  | { type: 'green' | 'red'; data: VerdictView }
  | { type: 'culprit'; data: Culprit }
  | { type: 'flaky'; data: TestView }
);

const MAX_QUOTE = 300;

/** Slack reads only these three characters as the start of a mention or a link. */
const escape = (text: string): string =>
  text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');

/** Others' text goes in a code span, because Slack has no way to escape `*`, `_` and `~`. */
const quote = (text: string): string =>
  `\`${escape((text.split('\n')[0] ?? '').slice(0, MAX_QUOTE).replaceAll('`', "'")) || ' '}\``;

const link = (label: string, url: string | undefined): string =>
  url && /^https?:\/\/[^\s|]+$/.test(url) ? `<${escape(url)}|${label}>` : label;

function describeRequest({ id, changes, history }: RequestView, url: string | undefined): string {
  const named = changes
    .slice(-3)
    .map(({ ref, pull }) =>
      pull ? `${link(`#${pull.number}`, pull.url)} ${quote(pull.title)}` : quote(ref),
    );
  const actor = history[0]?.actor;
  return `${link(id, url)} (${named.join(', ')}${actor ? `, submitted by ${quote(actor)}` : ''})`;
}

function describeCulprit({ sha, subject, author, pull, revert }: Culprit): string {
  const from = pull ? ` from ${link(`#${pull.number}`, pull.url)}` : '';
  const reverting = revert ? ` ${revert} reverts it.` : '';
  return `The first bad commit is ${shortSha(sha)} ${quote(subject)}${from}, by ${quote(author)}.${reverting}`;
}

function textOf({ type, data, queue }: Event, page: (path: string) => string | undefined): string {
  switch (type) {
    case 'landed':
    case 'rejected': {
      const request = describeRequest(data, page(`requests/${data.id.split('/').at(-1)}`));
      return type === 'landed'
        ? `:white_check_mark: ${request} landed as ${shortSha(data.landedSha ?? '')}.`
        : `:x: ${request} was rejected.\n${quote(data.reason?.message ?? '')}`;
    }
    case 'green':
    case 'red': {
      const verdict = `${queue} is ${link(type, page(`validations/${data.validation}`))} at ${shortSha(data.sha)} ${quote(data.subject)}.`;
      const culprit = data.culprit ? `\n${describeCulprit(data.culprit)}` : '';
      return `${type === 'green' ? ':large_green_circle:' : ':red_circle:'} ${verdict}${culprit}`;
    }
    case 'culprit':
      return `:mag: ${link(queue, page(''))} is red. ${describeCulprit(data)}`;
    case 'flaky':
      return `:warning: The test ${quote(data.label)} in ${queue} is ${link('flaky', page('tests'))}.`;
  }
}

/** Turns an event into the body that a Slack incoming webhook takes. */
export function slackMessage(event: Event, publicUrl: string | undefined): string {
  return JSON.stringify({
    text: textOf(event, (path) => pageUrl(publicUrl, event.queue, path)),
    unfurl_links: false,
  });
}
