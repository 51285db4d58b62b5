import { z } from 'zod';

export const Waited = z.object({
  readySec: z.number().describe('For approvals and checks, and to be fetched'),
  slotSec: z.number().describe('For a build slot'),
  buildSec: z.number().describe('For its own builds'),
  aheadSec: z.number().describe('For changes ahead of it'),
  heldSec: z.number().describe('Through a pause, a freeze, a red target or an outage'),
  landingSec: z.number().describe('For the push'),
});
export type Waited = z.infer<typeof Waited>;
