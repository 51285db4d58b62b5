import { listQuarantinedTests, type TestRow } from '@landq/storage';
import type { ListedTest } from '@landq/test-reports';
import type { JobOwner } from '../job';

export const isQuarantined = ({ quarantine }: TestRow): boolean =>
  quarantine !== null && Date.parse(quarantine.until) > Date.now();

/** The tests that a run may leave out. */
export async function testsToLeaveOut({ queueContext: { db, queue } }: JobOwner): Promise<ListedTest[]> {
  return (await listQuarantinedTests(db, queue))
    .filter(isQuarantined)
    .map(({ id, classname, name, quarantine }) => ({
      id,
      suite: quarantine?.suite ?? '',
      classname,
      name,
      file: quarantine?.file,
    }));
}
