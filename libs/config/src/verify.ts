import { section, text } from './values';

export const Verify = section({ command: text('a shell command') });
