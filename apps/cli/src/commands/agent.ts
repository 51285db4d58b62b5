import type { Command } from 'commander';

export const addAgent: (program: Command) => void = () => undefined;
