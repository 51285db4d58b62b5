import type { ActivityItem } from '@landq/contracts';
import { type AgentConnection, describeActivity, describeRow, followAgent } from '../terminal';
import { permissionPrinter } from './permission-printer';

/** A call that is still running would be printed again with each piece of its output. */
const isWorthPrinting = (item: ActivityItem): boolean =>
  item.type === 'tool_call'
    ? item.status === 'completed' || item.status === 'failed'
    : item.type !== 'omitted';

/** Prints a transcript and then follows it. An item is printed while its turn runs, and is left out of its row. */
export async function printAsItComes(
  connection: AgentConnection,
  { limit, full, json }: { limit: number; full?: boolean; json?: boolean },
): Promise<void> {
  const printedRows = new Set<string>();
  const printedItems = new Set<string>();
  const keyOf = (item: ActivityItem): string => `${item.id} ${describeActivity(item, full)}`;
  const printRequests = permissionPrinter(connection.agentId, console.log);
  for await (const followed of followAgent(connection, limit)) {
    if ('row' in followed) {
      const { row } = followed;
      const activity = row.activity?.filter((item) => !printedItems.has(keyOf(item)));
      console.log(json ? JSON.stringify(row) : describeRow({ ...row, activity }, full));
      printedRows.add(row.id);
      if (row.role === 'assistant') printedItems.clear();
      continue;
    }
    if ('pending' in followed) {
      if (!json) printRequests(followed.pending);
      continue;
    }
    const { rowId, item } = followed;
    if (json || printedRows.has(rowId) || printedItems.has(keyOf(item)) || !isWorthPrinting(item)) continue;
    printedItems.add(keyOf(item));
    console.log(describeActivity(item, full));
  }
}
