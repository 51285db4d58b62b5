import { GitHubStage } from './github/stage';
import { playsOn } from './scene';
import { agents } from './stories/agents';
import { authority } from './stories/authority';
import { auto } from './stories/auto';
import { checks } from './stories/checks';
import { commands } from './stories/commands';
import { doctor } from './stories/doctor';
import { earlyBuilds } from './stories/early-builds';
import { pulls } from './stories/pulls';
import { team } from './stories/team';

describe('on the GitHub double', () => {
  const play = playsOn(GitHubStage.create);
  pulls(play);
  checks(play);
  commands(play);
  authority(play);
  auto(play);
  doctor(play);
  team(play);
  agents(play);
  earlyBuilds(play);
});
