import type { FailedTest, TestName } from '@landq/contracts';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { Card } from '../components/layout';

export function TestTitle({ test: { classname, name } }: { test: TestName }): ReactNode {
  return (
    <bdi>
      {!name.includes(classname) && <span className="by">{classname} › </span>}
      {name}
    </bdi>
  );
}

export function FailedTests({ tests }: { tests: FailedTest[] }): ReactNode {
  return (
    <Card title="Failed tests" aside={<Link href="/tests?state=">All tests</Link>}>
      {tests.map((test, index) => (
        <details key={index} className="failed-test" open={index < 3}>
          <summary>
            <TestTitle test={test} />
          </summary>
          <pre tabIndex={0}>{test.message || 'The report gives no message.'}</pre>
        </details>
      ))}
    </Card>
  );
}
