import type { Command } from 'commander';

export const addInit: (program: Command) => void = () => undefined;
