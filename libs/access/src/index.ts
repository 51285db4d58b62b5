export * from './authenticate';
export * from './own-token';
export { createSignInCode, isSession, signIn, signOut } from './sessions';
export { createToken, listTokens, revokeToken } from './tokens';
