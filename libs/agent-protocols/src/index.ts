export type { PromptListener } from './active-prompt';
export * from './command';
export * from './mcp/backend';
export * from './mcp/server';
export * from './presets';
export * from './session';
export * from './tool-server';
export type { PermissionRequest } from './permissions';
