import { createHash, randomBytes } from 'node:crypto';

/** The prefix tells a reader, or a secret scanner, what kind of secret it has found. */
export const newSecret = (prefix: string): string => `${prefix}_${randomBytes(24).toString('base64url')}`;

/** 192 random bits cannot be guessed, so they need no slow hash. */
export const hashSecret = (secret: string): string => createHash('sha256').update(secret).digest('hex');
