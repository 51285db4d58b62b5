import type { Remedy } from './remedy';

export const stovepipeRemedies: [string, Remedy][] = [];
