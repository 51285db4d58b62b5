export { needsPull, openPullFor } from './open-pull';
export { requireMayMerge, sharesAccounts } from './authority';
export { ForAnotherBranch, rootOf } from './pin-pull';
export { retry } from './retry';
export { revert } from './revert';
export { submitTry } from './submit-try';
export { submit } from './submit';
