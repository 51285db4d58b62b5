import { MachineSlots } from './machine-slots';

function locks() {
  const held = new Set();
  return async (name) =>
    held.size === held.add(name).size ? undefined : { release: async () => void held.delete(name) };
}

const never = new AbortController().signal;
const quiet = async () => undefined;
let last = 0;
const job = (queue, tryN = null) => ({ queue, tryN, createdAt: 0, n: ++last });

test('the queues take turns, however many jobs one of them has, and tries come last', async () => {
  const slots = new MachineSlots(locks(), () => 1);
  const order = [];
  const jobs = [job('try', 1), job('big'), job('big'), job('big'), job('small'), job('other')];
  await Promise.all(
    jobs.map(async (each) => {
      const slot = await slots.take(each, never, quiet);
      order.push(each.queue);
      await slot.release();
    }),
  );
  expect(order).toEqual(['big', 'small', 'other', 'big', 'big', 'try']);
});

test('two processes of a machine keep to one limit, and a job that is stopped leaves the line', async () => {
  const shared = locks();
  const [one, two] = [new MachineSlots(shared, () => 1), new MachineSlots(shared, () => 1)];
  const first = await one.take(job('a'), never, quiet);
  const stop = new AbortController();
  expect(await two.take(job('b'), stop.signal, async () => stop.abort())).toBeUndefined();
  expect(await two.take(job('b'), never, first.release)).toBeDefined();
});
