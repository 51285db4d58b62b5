/** JavaScript that reads the quarantined tests into `listed`. It needs `readFileSync`. */
export const READ_LIST = String.raw`const listed = readFileSync(process.env.LANDQ_QUARANTINED_TESTS, 'utf8')
  .split('\n')
  .filter(Boolean)
  .map((line) => JSON.parse(line));`;
