export { lockDataDir, type Lock } from './lock';
export { startServers, type ServerControl, type ServerOptions, type Servers } from './servers';
export { installedMarker, prefixFor } from './install/cache';
export { logTail, startChild, type Child } from './child-process';
