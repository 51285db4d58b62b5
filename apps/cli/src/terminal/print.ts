/** Prints a result as JSON under `--json`, and as text otherwise. */
export function print<Value>(
  { json }: { json?: boolean },
  value: Value,
  asText: (value: Value) => string,
): void {
  console.log(json ? JSON.stringify(value, null, 2) : asText(value));
}
