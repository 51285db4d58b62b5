// Doc: "Permissions required for GitHub Apps". An operation that is listed under two permissions needs either.
const NEEDS: [RegExp, string[]][] = [
  [/\/protection$|^(POST|DELETE) .*\/rulesets/, ['administration']],
  [/ \/orgs\//, ['members']],
  [/\/hooks$/, ['repository_hooks']],
  [/\/actions\//, ['actions']],
  [/\/check-runs$/, ['checks']],
  [/\/statuses/, ['statuses']],
  [/\/git\/|\}\/branches\/\{branch\}$/, ['contents']],
  [/\/pulls/, ['pull_requests']],
  [/^GET .*\/issues(\/\{issue_number\})?$/, ['issues']],
  [/\/issues|\/labels/, ['issues', 'pull_requests']],
];

/** Whether an App with these permissions may call an operation. Any other needs only metadata, which every App has. */
export function appMayCall(permissions: Record<string, string>, operation: string): boolean {
  const names = NEEDS.find(([pattern]) => pattern.test(operation))?.[1];
  const levels = operation.startsWith('GET') ? ['read', 'write'] : ['write'];
  return names?.some((name) => levels.includes(permissions[name] ?? '')) ?? true;
}
