import { ApiError, listQueues, QueueClient } from '@landq/client';
import type { CallerView } from '@landq/contracts';
import { useQuery } from '@tanstack/react-query';
import { type ReactNode, useMemo } from 'react';
import { Redirect, Route, Switch } from 'wouter';
import { ActivityPage } from './activity/activity-page';
import { AgentsPage } from './agents/agents-page';
import { Empty } from './components/states';
import { Toasts } from './components/toasts';
import { CurrentQueueContext } from './data/current-queue';
import { accessWith, connectionWith, useSession } from './data/session';
import { DeadLettersPage } from './dead-letters/dead-letters-page';
import { HistoryPage } from './history/history-page';
import { InsightsPage } from './insights/insights-page';
import { OverviewPage } from './overview/overview-page';
import { QueuePage } from './queue/queue-page';
import { BuildPage } from './request/build-log';
import { RequestPage } from './request/request-page';
import { ValidationPage } from './request/validation-page';
import { ApproveLogin } from './shell/approve-login';
import { Connecting, NoSuchQueue } from './shell/bare-page';
import { Shell } from './shell/shell';
import { SignIn } from './shell/sign-in';
import { TargetPage } from './target/target-page';
import { TestsPage } from './tests/tests-page';

interface Account {
  token: string;
  caller: CallerView;
  queues: string[];
}

function QueuePages({ queue, token, caller, queues }: Account & { queue: string }): ReactNode {
  const currentQueue = useMemo(
    () => ({ api: new QueueClient(connectionWith(token), queue), queue, caller }),
    [token, queue, caller],
  );
  // A queue that is not listed may be new, or may have left the config and still be readable.
  const isListed = queues.includes(queue);
  const { data, error } = useQuery({
    queryKey: ['unlisted', queue, token],
    queryFn: currentQueue.api.read,
    enabled: !isListed,
    refetchInterval: 5_000,
  });
  if (!isListed && error instanceof ApiError && error.isCallersFault)
    return <NoSuchQueue queue={queue} queues={queues} />;
  if (!isListed && !data) return <Connecting error={error} />;
  return (
    <CurrentQueueContext value={currentQueue}>
      <Shell queues={queues}>
        <Switch>
          <Route path="/" component={QueuePage} />
          <Route path="/requests/:n">{({ n }) => <RequestPage key={n} n={n} />}</Route>
          <Route path="/builds/:id">{({ id }) => <BuildPage key={id} id={id} />}</Route>
          <Route path="/validations/:n">{({ n }) => <ValidationPage key={n} n={n} />}</Route>
          <Route path="/target" component={TargetPage} />
          <Route path="/tests" component={TestsPage} />
          <Route path="/history" component={HistoryPage} />
          <Route path="/activity" component={ActivityPage} />
          <Route path="/insights" component={InsightsPage} />
          <Route path="/agents/:n?">{({ n }) => <AgentsPage n={n} />}</Route>
          <Route path="/dead-letters" component={DeadLettersPage} />
          <Route>
            <Empty icon="search" title="There is no such page" />
          </Route>
        </Switch>
      </Shell>
    </CurrentQueueContext>
  );
}

function SignedIn({ token }: { token: string }): ReactNode {
  const account = useQuery({
    queryKey: ['account', token],
    // A person's roles and the list of queues can change while the page is open.
    refetchInterval: ({ state }) => (state.status === 'error' ? 2_000 : 30_000),
    async queryFn(): Promise<Account> {
      const connection = connectionWith(token);
      const [caller, queues] = await Promise.all([accessWith(token).caller(), listQueues(connection)]);
      return { token, caller, queues: queues.map(({ name }) => name) };
    },
  });
  const loaded = account.data;
  if (!loaded) return <Connecting error={account.error} />;
  return (
    <Switch>
      <Route path="/queues/:queue" nest>
        {({ queue }) => <QueuePages key={queue} queue={queue} {...loaded} />}
      </Route>
      <Route path="/login/:hash">
        {({ hash }) => <ApproveLogin hash={hash} token={token} name={loaded.caller.name} />}
      </Route>
      {loaded.queues.length === 1 ? (
        <Redirect to={`/queues/${loaded.queues[0]}`} replace />
      ) : (
        <Route>
          <OverviewPage {...loaded} />
        </Route>
      )}
    </Switch>
  );
}

export function App(): ReactNode {
  const { token, note } = useSession();
  return (
    <>
      {token ? <SignedIn token={token} /> : <SignIn note={note} />}
      <Toasts />
    </>
  );
}
