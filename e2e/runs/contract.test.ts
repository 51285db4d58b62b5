import { describeRunner } from './contract';
import { checks, command, external } from './kinds';

describeRunner('command', command);
describeRunner('checks', checks);
describeRunner('external', external);
