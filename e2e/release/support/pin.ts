import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

export const PINS = join(__dirname, '../pins');

export const pinnedVersions = (): string[] => readdirSync(PINS);

/** Named observations. A later landq must give a superset, as Jest's `toMatchObject` defines one. */
export type Facts = Record<string, unknown>;

export interface Manifest {
  /** When the dump was taken, in milliseconds. */
  madeAt: number;
  receiverKey: string;
  /** The secrets of the dump's tokens by role, of a session, of an unspent sign-in code, and of a person's session. */
  secrets: { tokens: Record<string, string>; session: string; code: string; person?: string };
  /** What the GitHub double held. */
  forge: object;
}

/** The folder that holds what one release stored and answered. */
export class Pin {
  constructor(readonly folder: string) {}

  static of = (version: string): Pin => new Pin(join(PINS, version));

  path = (file: string): string => join(this.folder, file);
  read = (file: string): string => readFileSync(this.path(file), 'utf8');
  write = (file: string, text: string): void => writeFileSync(this.path(file), text);

  get manifest(): Manifest {
    return this.facts('manifest') as unknown as Manifest;
  }

  facts(name: string): Facts {
    const lines = this.read(`${name}.jsonl`).trimEnd().split('\n');
    return Object.fromEntries(lines.map((line) => JSON.parse(line) as [string, unknown]));
  }

  /** One fact a line, so that a search or a diff shows whole facts. */
  record(name: string, facts: object): void {
    const lines = Object.entries(facts).map((fact) => `${JSON.stringify(fact)}\n`);
    if (lines.length === 0) throw new Error(`Nothing was observed for ${name}.`);
    this.write(`${name}.jsonl`, lines.join(''));
  }
}
