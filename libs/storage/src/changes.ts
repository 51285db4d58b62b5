/** The fields that were assigned a new value, or undefined if none was. Objects are compared by identity. */
export function changedFields<Row extends object>(before: Row, after: Row): Partial<Row> | undefined {
  const changes: Partial<Row> = {};
  for (const field in after) if (after[field] !== before[field]) changes[field] = after[field];
  return Object.keys(changes).length > 0 ? changes : undefined;
}
