import type { BuildReport } from '@landq/contracts';
import type { Driver } from '../driver';

const url = 'https://ci.example.com/run';

export async function reportBuild(
  outside: Driver,
  id: string | undefined,
  status: BuildReport['status'],
): Promise<void> {
  await outside.api.report((await outside.build(id)).id, { status, url });
}

export async function reportValidation(
  outside: Driver,
  sha: string | null,
  status: BuildReport['status'],
): Promise<void> {
  const { id } = await outside.validation(sha);
  await outside.api.call(`/validations/${id}/result`, { method: 'POST', body: { status, url } });
}

/** Builds and validations on outside CI, with each result that it can report. */
export async function outsideHistory(outside: Driver): Promise<void> {
  await reportValidation(outside, await outside.repo.tip(), 'passed');
  const landed = await outside.land('landed');
  await reportBuild(outside, landed, 'cancelled');
  await reportBuild(outside, landed, 'passed');
  const { landedSha } = await outside.ended(landed);
  await reportValidation(outside, landedSha, 'cancelled');
  await reportValidation(outside, landedSha, 'failed');

  const failed = await outside.land('failed');
  await reportBuild(outside, failed, 'failed');
  await reportBuild(outside, undefined, 'passed');
  await outside.ended(failed);
  await reportValidation(outside, await outside.push('fix'), 'passed');
}

/** A landing that is called off before its push. The runway must not be running. */
export async function callOffLanding(outside: Driver): Promise<void> {
  const id = await outside.land('called-off');
  await reportBuild(outside, id, 'passed');
  await outside.stores("landings WHERE queue = ? AND state = 'dispatched'");
  await outside.api.cancel(id);
  await outside.stores('queues WHERE name = ? AND open_landing IS NULL');
}

/** Two running validations and a commit that waits for one. Answers the oldest commit. */
export async function outsideValidations(outside: Driver): Promise<string> {
  const oldest = await outside.push('one');
  await outside.validation(oldest);
  await reportValidation(outside, await outside.push('two'), 'running');
  await outside.push('three');
  await outside.tipIs('head');
  return oldest;
}

/** A dispatched landing, a running build and a stopping one. The runway must not be running. */
export async function outsideInFlight(outside: Driver): Promise<void> {
  await reportBuild(outside, await outside.land('dispatched'), 'passed');
  await outside.stores("landings WHERE queue = ? AND state = 'dispatched'");
  await reportBuild(outside, await outside.land('running'), 'running');
  const stopping = await outside.land('stopping');
  await outside.build(stopping);
  await outside.api.cancel(stopping);
  await outside.build(stopping, 'stopping');
}
