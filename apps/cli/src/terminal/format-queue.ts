import { jobLabel, type QueueEvent, type RequestView } from '@landq/contracts';
import { colours, colourStatus } from './colours';
import { firstLine, sanitize, timeOfDay } from './text';

export const refsOf = ({ changes }: RequestView): string =>
  sanitize(changes.map(({ ref }) => ref).join(', '));

/** Returns one line that says what a request waits on, or why it ended. */
export const summaryOf = (request: RequestView): string =>
  firstLine(request.waitingOn ?? request.reason?.message ?? '');

export function describeEvent(event: QueueEvent): string {
  const time = colours.dim(timeOfDay(event.at));
  switch (event.type) {
    case 'request':
      return `${time}  ${event.request} ${colourStatus(event.status)}${event.note ? `: ${firstLine(event.note)}` : ''}`;
    case 'build':
      return `${time}    build ${event.build} of ${event.request ?? (event.try ? `try ${event.try}` : 'the bare target')} ${colourStatus(event.status)}`;
    case 'job':
      return `${time}      job ${jobLabel(event)} of build ${event.build} ${colourStatus(event.status)}`;
    case 'target':
      return `${time}  the target is at ${event.sha.slice(0, 12)}`;
    case 'verdict':
      return `${time}  ${event.sha.slice(0, 12)} is ${colourStatus(event.verdict)}${event.note ? `: ${firstLine(event.note)}` : ''}`;
    case 'action':
      return `${time}  ${firstLine(`${event.actor} ${event.summary}${event.reason ? `: ${event.reason}` : ''}`)}`;
    case 'queue':
      return `${time}  the queue is ${event.paused ? 'paused' : 'resumed'}${event.reason ? `: ${firstLine(event.reason)}` : ''}`;
  }
}
