export { removeSpentBranches } from './branch';
export { readBuildLog, readJobLog } from './build-log';
export { isOpen, leadJobOf } from './build-status';
export { runsOnSameTree } from './history';
export {
  finishJob,
  type JobOwner,
  type JobResult,
  type ReadyBuild,
  type ReadyJob,
  specOfJob,
  withOwnerLock,
} from './job';
export { logExcerpt } from './logs';
export { checkMachine, checkRunners, requireFitMachine } from './machine';
export { noVerdict, retryDelayMs } from './no-verdict';
export { findRunningPod, PodCalls } from './pods/calls';
export {
  addJobs,
  awaitsJobs,
  type BuildPlan,
  jobCovering,
  queueBuilds,
  readyAmong,
  releaseJobs,
  repeatJob,
} from './queueing';
export { jobThatRan } from './reused';
export type { JobWorker } from './runner';
export { runnerFor, someRunner } from './runners';
export { stopCommands } from './runners/command';
export { closeBuild, endJob, type JobEnd, stopJob, stopJobsOf } from './settle';
export { jobsToStart, startJobs } from './start';
export { SUPERVISE_MS, superviseJobs, takeReport } from './supervise';
export { noteRefusedReport, takeTestReport, whoTakesReports } from './tests/posted';
export { isQuarantined } from './tests/quarantined';
export { type BuildWithJobs, commonView, jobNameOf, jobView, withJobs } from './views';
export { likenessOf, MAX_ALIKE, messageExcerpt } from './excerpts';
