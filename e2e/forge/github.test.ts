import { GitHubStage } from './github/stage';
import { playsOn } from './scene';
import { commands } from './stories/commands';
import { doctor } from './stories/doctor';
import { fieldCases } from './stories/field-cases';

describe('on the GitHub double', () => {
  const play = playsOn(GitHubStage.create);
  fieldCases(play);
  commands(play);
  doctor(play);
});
