import {
  BUILDS_REMEMBERED,
  BuildTimes,
  EVERY_SCOPE,
  type Job,
  JobHistory,
  JOBS_REMEMBERED,
  passRateOf,
  type ScopeHistory,
  type Scopes,
  type TimedBuild,
  type TimedJob,
  withVerdict,
} from '@landq/planner';

/** What a live queue has learned from its jobs and verdicts so far. */
export class Estimates {
  private readonly verdicts = new Map<string, ScopeHistory>();
  /** Both are newest first. */
  private readonly passes: TimedBuild[] = [];
  private readonly jobs: TimedJob[] = [];
  private times = new BuildTimes([]);
  private history = new JobHistory();
  /** How many jobs have ended since `history` was made. */
  private unread = 0;

  constructor(private readonly hasJobs: boolean) {}

  /** As in a live queue, it is read again only now and then once it is long. */
  get jobHistory(): JobHistory {
    if (this.unread > this.jobs.length / 20) {
      this.jobs.length = Math.min(this.jobs.length, JOBS_REMEMBERED);
      [this.history, this.unread] = [new JobHistory(this.jobs), 0];
    }
    return this.history;
  }

  buildSec(scopes: Scopes): number {
    return this.times.estimate(scopes).sec;
  }

  passRate(scopes: Scopes): number {
    return passRateOf(
      [...scopes, EVERY_SCOPE].flatMap((scope) => this.verdicts.get(scope) ?? []),
      scopes,
    );
  }

  learnFromJob({ covers, status, startedSec, endedSec }: Job): void {
    const sec = endedSec - startedSec;
    if (this.hasJobs) {
      this.jobs.unshift({ key: covers[0] ?? '', sec, passed: status === 'passed' });
      this.unread++;
    } else if (status === 'passed') {
      this.passes.unshift({ covers, sec });
      this.times = new BuildTimes(this.passes.slice(0, BUILDS_REMEMBERED));
    }
  }

  learnFromVerdict(scopes: Scopes, passed: boolean): void {
    for (const scope of new Set([...scopes, EVERY_SCOPE]))
      this.verdicts.set(scope, withVerdict(this.verdicts.get(scope), scope, passed));
  }
}
