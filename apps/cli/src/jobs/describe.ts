import { jobLabel, type JobView } from '@landq/contracts';
import { colourStatus, exactSeconds, firstLine } from '../terminal';

export const labelOf = (job: JobView): string => firstLine(jobLabel(job));

export function jobRow(job: JobView): string[] {
  const { id, status, startedAt, endedAt, reusedFrom, detail, url } = job;
  const end = endedAt ? Date.parse(endedAt) : Date.now();
  const length = startedAt ? exactSeconds(Math.max(0, end - Date.parse(startedAt)) / 1000) : '';
  const note = [detail ?? (reusedFrom && `from build ${reusedFrom}`), url].filter(Boolean).join(' ');
  return [`  ${id}`, labelOf(job), colourStatus(status), length, firstLine(note)];
}
