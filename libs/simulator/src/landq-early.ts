import { DEFAULT_RESULT_AGE_HOURS } from '@landq/contracts';
import { type Job, type JobRule, jobsRequired, keyOf, type Scopes, type Try } from '@landq/planner';
import type { Attempts } from './landq-tests';
import type { JobOrder, QueuedChange, SimulationControls } from './simulation';

export interface LiveJob {
  job: Job;
  order: JobOrder;
  /** It is absent while the job waits for a slot. */
  attempts?: Attempts;
}

interface EarlyBuild {
  entry: QueuedChange;
  /** It is absent until the planner has started the build. */
  jobs?: LiveJob[];
}

const isOpen = ({ job }: LiveJob): boolean => job.status === 'waiting' || job.status === 'running';
const hasFailed = ({ job }: LiveJob): boolean => job.status === 'failed';

/** The builds of the changes that have been pushed and are not ready yet. The planner sees them as tries. */
export class EarlyBuilds {
  private readonly builds = new Map<number, EarlyBuild>();

  constructor(
    private readonly simulation: SimulationControls,
    private readonly rules: readonly JobRule[] | undefined,
    private readonly newJob: (entry: QueuedChange, covers: Scopes) => LiveJob,
  ) {}

  get jobs(): LiveJob[] {
    return [...this.builds.values()].flatMap(({ jobs = [] }) => jobs.filter(isOpen));
  }

  get tries(): Try[] {
    return [...this.builds].flatMap(([id, { jobs }]) => {
      const open = jobs?.filter(isOpen).map(({ job }) => job);
      return open?.length === 0 ? [] : { id, jobs: open };
    });
  }

  add(entry: QueuedChange): void {
    this.builds.set(entry.number, { entry });
  }

  start(id: number): void {
    const build = this.builds.get(id);
    if (!build) throw new Error(`The planner named try ${id}, which it was not shown`);
    const { entry } = build;
    const covers = this.rules ? jobsRequired(this.rules, entry).map((spec) => [keyOf(spec)]) : [entry.scopes];
    build.jobs = covers.map((each) => this.newJob(entry, each));
  }

  /** The job waits for another slot. */
  interrupt(live: LiveJob): void {
    if (live.attempts) this.simulation.cancel(live.attempts.simulated);
    live.attempts = undefined;
    live.job.status = 'waiting';
  }

  /** The first failure ends a build. */
  stopFailed(): void {
    for (const build of this.builds.values()) {
      if (!build.jobs?.some(hasFailed)) continue;
      for (const live of build.jobs.filter(isOpen)) this.interrupt(live);
      build.jobs = build.jobs.filter((live) => !isOpen(live));
    }
  }

  /** Ends the early build of a change that is ready, and returns the jobs that the line takes over. */
  takeOver({ number }: QueuedChange): { jobs: LiveJob[]; hasFailed: boolean } {
    const { jobs = [] } = this.builds.get(number) ?? {};
    this.builds.delete(number);
    const oldestSec = this.simulation.nowSec - DEFAULT_RESULT_AGE_HOURS * 3_600;
    const recent = jobs.filter(({ job }) => job.endedSec >= oldestSec);
    return { jobs: recent.filter((live) => !hasFailed(live)), hasFailed: recent.some(hasFailed) };
  }
}
