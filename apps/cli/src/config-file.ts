import { loadConfig, parseConfig, type QueueConfig, readConfigText } from '@landq/config';
import { UserError } from '@landq/faults';

/** The text is checked before it is sent, so that an error names this file and not the gateway's. */
export function readChecked(file: string): string {
  const text = readConfigText(file);
  parseConfig(text, file);
  return text;
}

/** The settings of the named queue, or else of the file's first. */
export function readQueue(file: string, queue?: string): QueueConfig {
  const { queues } = loadConfig(file);
  const settings = queue ? queues[queue] : Object.values(queues)[0];
  if (!settings) throw new UserError('usage', `${file} has no queue named ${queue}.`);
  return settings;
}
