import { StringDecoder } from 'node:string_decoder';
import { Mask } from '@landq/processes';
import type { LogWriter } from './logs';
import type { RunResult } from './run';

/** Keeps a run's secrets out of its log and its result. Reasons, comments and webhooks are made from those two. */
export class RunMask {
  private readonly mask: Mask;
  private readonly stream;
  private readonly decoder = new StringDecoder();

  constructor(
    private readonly secrets: string[],
    private readonly log: Pick<LogWriter, 'write'>,
  ) {
    this.mask = new Mask(secrets);
    this.stream = this.mask.stream();
  }

  write = (chunk: Buffer): void => {
    // With no secrets, output that is not text is stored as it is.
    this.log.write(
      this.secrets.length > 0 ? Buffer.from(this.stream.write(this.decoder.write(chunk))) : chunk,
    );
  };

  /** Writes out what was held back, and returns the result with its texts masked. */
  end(result: RunResult): RunResult {
    if (this.secrets.length === 0) return result;
    this.log.write(Buffer.from(this.stream.write(this.decoder.end()) + this.stream.end()));
    return this.masked(result) as RunResult;
  }

  private masked(value: unknown, key?: string): unknown {
    // A short secret could match inside landq's own words, which no command wrote.
    if (typeof value === 'string')
      return OWN_WORDS.includes(key)
        ? value
        : key === 'message'
          ? this.mask.truncated(value)
          : this.mask.text(value);
    if (Array.isArray(value)) return value.map((item) => this.masked(item, key));
    if (typeof value !== 'object' || value === null || value instanceof Map || value instanceof Set)
      return value;
    return Object.fromEntries(Object.entries(value).map(([name, inner]) => [name, this.masked(inner, name)]));
  }
}

/** The keys of a result that hold an enumeration or a hash. Any other text may come from a command. */
const OWN_WORDS: unknown[] = ['status', 'doubt', 'id', 'blamed'];
