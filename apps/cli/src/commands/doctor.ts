import type { Command } from 'commander';

export const addDoctor: (program: Command) => void = () => undefined;
