import type { JobTests } from '@landq/storage';
import type { TestReport } from '@landq/test-reports';

/** What a run's reports said, and what was done about its failed tests. */
export interface TestOutcome extends Pick<JobTests, 'reruns' | 'blamed' | 'quarantined'> {
  report: TestReport;
}
