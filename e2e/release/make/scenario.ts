import { join } from 'node:path';
import { reloadConfig } from '@landq/client';
import { Pushes } from '../../support/pushes';
import type { Landq } from '../support/landq';
import type { Site } from '../support/site';
import { agentsHistory, agentsInFlight, leaveStopAndDeletion, openTurn } from './agents';
import { Driver } from './driver';
import { mainHistory, mainInFlight } from './queues/main';
import {
  callOffLanding,
  outsideHistory,
  outsideInFlight,
  outsideValidations,
  reportValidation,
} from './queues/outside';
import { leaveValidationStopping, pauseByDeadLetter } from './queues/paused';
import { openPull, pullsHistory, pullsInFlight } from './queues/pulls';
import { signedHistory, signedInFlight } from './queues/signed';
import { teamHistory, teamInFlight } from './queues/team';
import { testedHistory, testedInFlight } from './queues/tested';
import { timedHistory } from './queues/timed';

const APPS = 'gateway batch speculate build merge-signal conclude dlq forge stovepipe agent'.split(' ');

type Queue = 'main' | 'signed' | 'outside' | 'pulls' | 'timed' | 'paused' | 'tested' | 'team';

/** The work that the release does for the fixture. */
export class Scenario {
  private readonly workers = new Map<string, Landq>();

  private constructor(
    private readonly site: Site,
    private readonly queues: Record<Queue, Driver>,
    private readonly pushes: Record<'signed' | 'outside', Pushes>,
  ) {}

  static async on(site: Site): Promise<Scenario> {
    const drivers = Object.fromEntries(site.queues.map((queue) => [queue, new Driver(site, queue)]));
    const pushesTo = (queue: string): Promise<Pushes> =>
      Pushes.install(site.repo(queue), join(site.folder, queue, 'pushes'));
    const pushes = { signed: await pushesTo('signed'), outside: await pushesTo('outside') };
    return new Scenario(site, drivers as Scenario['queues'], pushes);
  }

  private start = async (app: string): Promise<void> =>
    void this.workers.set(app, await this.site.start(app));
  private kill = async (app: string): Promise<void> => this.workers.get(app)?.stop('SIGKILL');

  /** Work that ends. It closes with a crash, so that a build is lost. */
  async history(): Promise<void> {
    const { main, signed, outside, pulls, timed, tested, team } = this.queues;
    this.site.writeConfig({ timeout: '4s', poll: '1s' });
    const landq = await this.site.start();
    await Promise.all([
      mainHistory(main).then(() => agentsHistory(main)),
      signedHistory(signed, this.pushes.signed),
      outsideHistory(outside),
      pullsHistory(pulls),
      timedHistory(timed),
      testedHistory(tested),
      teamHistory(team),
    ]);
    await main.tipIs('green');
    const lost = await main.land('lost', { 'web/build-HOLD-never': '' });
    await main.build(lost);
    await landq.stop('SIGKILL');

    this.site.writeConfig({ poll: '1s' });
    for (const app of APPS) await this.start(app);
    await main.build(lost, 'lost');
    await main.api.cancel(lost);
    await callOffLanding(outside);
    await this.start('runway');
  }

  /** Kills one worker after another, and each time leaves work for the one that is gone. */
  async crash(): Promise<void> {
    const { main, signed, outside, pulls, timed, paused, tested, team } = this.queues;
    const [validated] = await Promise.all([
      outsideValidations(outside),
      mainInFlight(main),
      pullsInFlight(pulls),
      pauseByDeadLetter(paused),
      teamInFlight(team),
    ]);
    const ofAgent = await agentsInFlight(main);
    await main.build(ofAgent);
    await this.kill('agent');
    await openTurn(this.site);
    await leaveStopAndDeletion(this.site);

    await leaveValidationStopping(paused, () => this.kill('stovepipe'));
    await reportValidation(outside, validated, 'passed');

    await this.kill('merge-signal');
    await timed.land('unrecorded');
    await timed.stores("landings WHERE queue = ? AND state = 'finished'");

    await signedInFlight(signed, this.pushes.signed);
    await this.kill('runway');
    await outsideInFlight(outside);
    await testedInFlight(tested);

    await this.kill('forge');
    await pulls.submit([`#${await openPull(pulls, 'unread')}`]);

    this.pushes.outside.hold();
    await outside.land('branch-in-push');
    await this.pushes.outside.held();
    await this.kill('build');
    await main.api.cancel(ofAgent);
    await main.build(ofAgent, 'stopping');
    await main.build(await main.land('queued'), 'queued');

    await this.kill('speculate');
    await signed.until(await signed.land('unplanned'), ({ status }) => status === 'speculating');

    await this.kill('dlq');
    await timed.whileRefusing('INSERT ON batches', 'TRUE', async () => {
      await timed.land('dead-letter');
      await timed.stores('dead_letters WHERE queue = ? AND resolution IS NULL');
    });

    await this.kill('batch');
    await signed.land('accepted');
    await this.kill('conclude');
    await signed.api.cancel(await signed.land('unconcluded'));

    // The version in force is now a reload's, and is the file that a restored pin starts with.
    this.site.writeConfig();
    await reloadConfig(this.site.connection, { reason: 'poll less often' });
  }

  /** The hooks of held pushes outlive the workers that made them. */
  async end(): Promise<void> {
    for (const pushes of Object.values(this.pushes)) pushes.allow();
    await Promise.all([...this.workers.keys()].map(this.kill));
  }
}
