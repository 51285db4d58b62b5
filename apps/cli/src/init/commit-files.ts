/** The files of a commit. */
export interface CommitFiles {
  paths: string[];
  has(name: string): boolean;
  read(name: string): Promise<string>;
}
