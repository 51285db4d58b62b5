export { lockDataDir, type Lock } from './lock';
export { startServers, type ServerControl, type ServerOptions, type Servers } from './servers';
