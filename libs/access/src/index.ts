export * from './authenticate';
export * from './own-token';
export * from './people/flow';
export { clientSecretOf, providerName } from './people/provider';
export { approveLogin, createSignInCode, isSession, signIn, signOut } from './sessions';
export { createToken, listTokens, revokeToken } from './tokens';
