import { z } from 'zod';

export const QueueName = z
  .string()
  .regex(/^[a-z0-9._-]{1,64}$/, 'a queue name is up to 64 lower-case letters, digits, ".", "_" or "-"')
  // A queue's name is also a URL segment, a folder and part of a ref.
  .refine(
    (name) => !/^\.|\.\.|\.$|\.lock$/.test(name),
    'a queue name has dots only between other characters',
  );

export const requestId = (queue: string, n: number): string => `${queue}/${n}`;
/** A batch has its request's number, so the line is in the order of acceptance. */
export const batchId = (queue: string, n: number): string => `${queue}/batch/${n}`;
export const buildId = (queue: string, n: number): string => `${queue}/build/${n}`;
export const landingId = (queue: string, n: number): string => `${queue}/landing/${n}`;

/** The number of the request that a request's or a batch's ID stands for. */
export function requestNumberOf(entity: string): number | undefined {
  const digits = /^[^/]+\/(?:batch\/)?(\d+)$/.exec(entity)?.[1];
  return digits === undefined ? undefined : Number(digits);
}

export const shortSha = (sha: string): string => sha.slice(0, 12);

/** The address of one of a queue's pages on the dashboard, if the config has `publicUrl`. */
export const pageUrl = (publicUrl: string | undefined, queue: string, path: string): string | undefined =>
  publicUrl && `${publicUrl}/queues/${queue}/${path}`;
