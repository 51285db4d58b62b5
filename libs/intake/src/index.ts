export { needsPull, openPullFor } from './open-pull';
export { retry } from './retry';
export { revert } from './revert';
export { submitTry } from './submit-try';
export { submit } from './submit';
