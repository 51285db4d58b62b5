export { lockDataDir, type Lock } from './lock';
export { startServers, type ServerControl, type ServerOptions, type Servers } from './servers';
export { finishedMark, prefixFor } from './install/cache';
export { logTail, runTethered, type Tethered } from './tethered';
