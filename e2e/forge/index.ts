export { GitHubStage } from './github/stage';
export { playsOn } from './scene';
