import { createInterface } from 'node:readline/promises';

/** Asks on stderr. The end of the input counts as no. */
export async function confirm(question: string): Promise<boolean> {
  const prompt = createInterface({
    input: process.stdin,
    output: process.stderr,
    prompt: `${question} [y/N] `,
  });
  prompt.prompt();
  const { value = '' } = await prompt[Symbol.asyncIterator]().next();
  prompt.close();
  return /^y/i.test(String(value).trim());
}
