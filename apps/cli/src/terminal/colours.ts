import { createColors } from 'picocolors';

export const colours = createColors(Boolean(process.stdout.isTTY) && !process.env.NO_COLOR);

const STATUS_COLOURS: Record<string, (text: string) => string> = {
  landed: colours.green,
  passed: colours.green,
  green: colours.green,
  red: colours.red,
  rejected: colours.red,
  failed: colours.red,
  'timed-out': colours.red,
  conflict: colours.red,
  error: colours.magenta,
  dead: colours.magenta,
  landing: colours.cyan,
  speculating: colours.yellow,
  running: colours.yellow,
  pending: colours.yellow,
  flaky: colours.yellow,
  failing: colours.red,
  quarantined: colours.magenta,
};

export const colourStatus = (status: string): string => (STATUS_COLOURS[status] ?? colours.dim)(status);
