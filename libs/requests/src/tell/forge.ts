import type { Tell } from './tell';

export const tellForge: Tell = async () => undefined;
