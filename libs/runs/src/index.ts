export { removeSpentBranches, settleUnpushedBranch } from './branch';
export * from './logs';
export * from './machine';
export * from './no-verdict';
export * from './run';
export * from './runner';
export * from './runners';
export { stopCommands } from './runners/command';
export * from './supervise';
