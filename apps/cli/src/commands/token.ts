import type { Command } from 'commander';

export const addToken: (program: Command) => void = () => undefined;
