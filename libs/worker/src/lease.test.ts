import { takeLease } from './lease';

beforeEach(() => jest.useFakeTimers());
afterEach(() => jest.useRealTimers());

test('a claim that waited longer than the lease lasts does not cost the lease', async () => {
  const claim = async () => (jest.advanceTimersByTime(9_000), true);
  const lease = await takeLease({ lengthMs: 8_000, claim, renew: async () => true });
  await jest.advanceTimersByTimeAsync(20_000);
  expect(lease.signal.aborted).toBe(false);
  lease.release();
});

test('of leases that are renewed together, only the one whose renewals fail is given up, before it lapses', async () => {
  const take = (renew) => takeLease({ lengthMs: 8_000, claim: async () => true, renew });
  const [kept, failing] = [await take(async () => true), await take(() => Promise.reject(new Error('down')))];
  await jest.advanceTimersByTimeAsync(5_000);
  expect([kept.signal.aborted, failing.signal.aborted, failing.hasLapsed()]).toEqual([false, true, false]);
  failing.release();
  await jest.advanceTimersByTimeAsync(20_000);
  expect(kept.signal.aborted).toBe(false);
  kept.release();
});
