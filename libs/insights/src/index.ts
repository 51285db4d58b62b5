export { replayWindow } from './replay';
export { cursorOf, searchRequests } from './search';
export { readStats } from './stats';
export { windowOf, WindowQuery } from './window';
