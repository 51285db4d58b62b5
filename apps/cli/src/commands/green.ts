import type { Command } from 'commander';

export const addGreen: (program: Command) => void = () => undefined;
