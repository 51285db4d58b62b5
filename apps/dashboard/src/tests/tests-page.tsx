import type { TestFailure, TestView } from '@landq/contracts';
import type { ReactNode } from 'react';
import { Link, useSearchParams } from 'wouter';
import { Action, ReasonField } from '../components/action';
import { Card, Facts, PageHead, SegmentedControl } from '../components/layout';
import { Paged } from '../components/paged';
import { Empty } from '../components/states';
import { Ago } from '../components/time';
import { useCurrentQueue } from '../data/current-queue';
import { duration, fullTime, pluralize } from '../format';

const FILTERS = { Flaky: 'flaky,quarantined', Quarantined: 'quarantined', Failing: 'failing', All: '' };
const TONES = { flaky: 'tone-busy', quarantined: 'tone-accent', failing: 'tone-bad', passing: 'tone-good' };
const OUTCOMES: Record<TestFailure['outcome'], string> = {
  failed: 'failed',
  'passed-rerun': 'passed its rerun',
  flaked: 'flaked',
  quarantined: 'failed in quarantine',
};
const DAY_MS = 86_400_000;

function QuarantineSwitch({ test: { id, label, quarantine } }: { test: TestView }): ReactNode {
  const { api } = useCurrentQueue();
  if (quarantine) {
    const lift = (): Promise<string> => api.liftQuarantine(id).then(() => `${label} counts again.`);
    return <Action label="Lift quarantine" needs="admin" run={lift} />;
  }
  async function run(fields: FormData): Promise<string> {
    const until = new Date(Date.now() + Number(fields.get('days')) * DAY_MS).toISOString();
    await api.quarantine({ test: id, reason: String(fields.get('reason')), until });
    return `Quarantined ${label}.`;
  }
  const body = (
    <>
      <p>
        Builds are told to leave it out, so a change that breaks it can land. A build in which it still fails
        does not pass.
      </p>
      <ReasonField required />
      <label>
        Days
        <input name="days" type="number" required min={1} max={89} defaultValue={7} />
      </label>
    </>
  );
  return (
    <Action
      label="Quarantine"
      needs="admin"
      confirm={{ title: 'Quarantine this test?', label: 'Quarantine it', body }}
      run={run}
    />
  );
}

function History({ failures }: { failures: TestFailure[] }): ReactNode {
  return failures.map(({ kind, id, at, outcome }) => (
    <p key={`${kind} ${id}`}>
      <Link href={`/${kind}s/${id}`}>
        {kind} {id}
      </Link>{' '}
      {OUTCOMES[outcome]} <Ago at={at} />
    </p>
  ));
}

function TestCard({ test }: { test: TestView }): ReactNode {
  const { label, state, runs, failures, flakes, ciSec, waitSec, message, history, quarantine } = test;
  return (
    <Card
      title={
        <span className="test-title">
          <span className={`badge ${TONES[state]}`}>{state}</span> <bdi>{label}</bdi>
        </span>
      }
      aside={<QuarantineSwitch test={test} />}
    >
      <Facts
        of={{
          Record: `${pluralize(flakes, 'flake')} and ${pluralize(failures, 'failure')} in ${pluralize(runs, 'run')}`,
          Cost: flakes > 0 && `${duration(ciSec)} of CI, and ${duration(waitSec)} of waiting`,
          Rejected:
            test.rejections > 0 && `${pluralize(test.rejections, 'request')} that later landed unchanged`,
          Quarantine:
            quarantine && `By ${quarantine.by}, until ${fullTime(quarantine.until)}: ${quarantine.reason}`,
          Message: message && <pre tabIndex={0}>{message}</pre>,
          History: history.length > 0 && <History failures={history} />,
        }}
      />
    </Card>
  );
}

export function TestsPage(): ReactNode {
  const [search, setSearch] = useSearchParams();
  const state = search.get('state') ?? FILTERS.Flaky;
  return (
    <>
      <PageHead title="Tests" about="Tests that have failed, with the costliest flakes first">
        <SegmentedControl
          label="State"
          options={FILTERS}
          value={state}
          onChange={(chosen) => setSearch({ state: chosen })}
        />
      </PageHead>
      <Paged
        key={state}
        name={`tests ${state}`}
        labels={['Previous', 'Next']}
        read={(api, page) => api.tests({ ...page, state })}
        ifEmpty={
          <Empty icon="check" title="No such test">
            landq learns about tests from JUnit reports. Name them in <code>build.reports</code>.
          </Empty>
        }
      >
        {(tests) => tests.map((test) => <TestCard key={test.id} test={test} />)}
      </Paged>
    </>
  );
}
