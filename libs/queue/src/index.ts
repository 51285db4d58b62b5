export { actionView } from './activity';
export { buildsOf } from './build-owner';
export { cancel } from './cancel';
export { type Candidate, makeCandidate } from './candidate';
export { concludeRequest } from './conclude';
export { dismissDeadLetter, requestHeldUpBy } from './dead-letters';
export {
  describeDestination,
  destinationOf,
  misdirection,
  queueRemoved,
  sameDestination,
} from './destination';
export { builtOnUnlanded, endRequest } from './endings';
export { estimatesOf, learnFromVerdict, passRateFor } from './estimates';
export { reasonForFailure, listOf } from './failure';
export { isFromFork } from './forks';
export { describeEnd, type Freeze, freezeHolding, freezeView } from './holds/freezes';
export { type Holds, listPauses, loadHolds, nextFreezeChange } from './holds/load';
export { liftPauseOf, liftPauses, pauseQueue, resumeQueue } from './holds/pausing';
export { lastFreezeHolding } from './holds/thaw';
export { cancelJob, endBuildJob, hasExpired, isBare, ranUnder } from './jobs';
export { findLandedBetween, findLandedWhileHeld } from './landed-before';
export { commitsOfBatch, completeLanding, failLanding } from './landings';
export {
  dismissRequest,
  needsOwner,
  noteClosedPulls,
  noteDeletedBranches,
  noteFollowUp,
} from './needs-owner';
export {
  fetchTip,
  observeRewrite,
  observeTarget,
  readRemote,
  recordTipIfMoved,
  targetRef,
} from './observe-target';
export { setPriority } from './priority';
export {
  type ForgeContext,
  hasForge,
  isBranchBeingMoved,
  isLongLived,
  pinsOf,
  retargetPull,
  targetBranch,
  termsOf,
} from './pulls';
export { bringsBackPurged } from './purges';
export { awaitedBy, outlookOf, type QueueOutlook } from './queue-outlook';
export { listScopesFor, reachOf, scopesVoidedBy, seesIgnoredFiles } from './reach';
export { recipeFor } from './recipe';
export { moveRequest } from './requests';
export { continuesReverted } from './reverted';
export { loadSnapshot } from './snapshot';
export { releaseRequestsHeldBy } from './stacked-requests';
export { fullRefsOf, movedTo, staleness, vanished } from './stale';
export { moveTarget } from './target';
export { countFlakes, learnFromLandedTests } from './tests/flakes';
export { rankedTests, testView } from './tests/views';
export { candidateOf, makeTryCandidate, type TryCandidate } from './tries/candidate';
export { buildEarly, endEarlyBuild, latestTryFor } from './tries/early';
export { type NewTry, openTry } from './tries/open';
export { takeOverJobs } from './tries/take-over';
export { abandonTries, settleTry } from './tries/settle';
export { tryView } from './tries/view';
export { buildView, fullRequestView, requestView, requestViews } from './views';
export { publishWebhooks, receiverKey } from './webhooks';
