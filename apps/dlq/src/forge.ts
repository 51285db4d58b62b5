import type { Remedy } from './remedy';

export const forgeRemedies: [string, Remedy][] = [];
