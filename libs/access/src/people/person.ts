import type { Role } from '@landq/contracts';

export interface Person {
  name: string;
  /** By queue. A person has at least one. */
  roles: Record<string, Role>;
}
