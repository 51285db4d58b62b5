import type { Tell } from './tell';

export const tellWebhooks: Tell = async () => undefined;
