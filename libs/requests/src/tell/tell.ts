import type { Config } from '@landq/config';
import type { Line, RequestRow } from '@landq/storage';

/** Publishes a request's end, in the transaction that gives it its final status. */
export type Tell = (line: Line, request: RequestRow, config: Config) => Promise<void>;
