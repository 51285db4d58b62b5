import { z } from 'zod';
import { LIMITS } from './limits';

export const Priority = z.int().min(-LIMITS.priority).max(LIMITS.priority);

export const Time = z.iso.datetime({ offset: true, error: 'must be a time such as 2027-01-31T09:00:00Z' });
