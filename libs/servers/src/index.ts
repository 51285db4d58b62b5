export { lockDataDir, type Lock, tryLock } from './lock';
export { provideTool } from './install/provide';
export type { Tool } from './install/installers';
export { startServers, type ServerControl, type ServerOptions, type Servers } from './servers';
export { installedMarker, prefixFor } from './install/cache';
export { logTail, startChild, type Child } from './child-process';
export { findPrivateMysql } from './mysql';
