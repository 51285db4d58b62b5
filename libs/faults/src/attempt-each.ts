/** After this many faults in a row the cause is taken to be an outage, and the remaining items are skipped. */
const OUTAGE = 5;

/** Works on each item in turn, so that a fault of one holds up no other, and then throws the first fault. */
export async function attemptEach<Item>(
  items: Item[],
  work: (item: Item) => Promise<unknown>,
): Promise<void> {
  const faults: unknown[] = [];
  let inARow = 0;
  for (const item of items) {
    try {
      await work(item);
      inARow = 0;
    } catch (error) {
      faults.push(error);
      if (++inARow === OUTAGE) break;
    }
  }
  if (faults.length > 0) throw faults[0];
}
