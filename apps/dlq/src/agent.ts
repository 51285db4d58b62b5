import type { Remedy } from './remedy';

export const agentRemedies: [string, Remedy][] = [];
