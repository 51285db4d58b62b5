import type { Config } from '@landq/config';
import type { LockedQueue, RequestRow } from '@landq/storage';

/** Publishes a request's end, in the transaction that gives it its final status. */
export type Tell = (locked: LockedQueue, request: RequestRow, config: Config) => Promise<void>;
