import type { Tell } from './tell';

export const tellAgent: Tell = async () => undefined;
