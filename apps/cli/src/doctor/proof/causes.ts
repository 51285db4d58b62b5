import { isInherited } from '@landq/sandbox';
import { installedRelease } from '../../project/toolchains';
import { howToInstall } from '../tools';

/** A likely cause of a failure, and what to do about it. */
export interface Cause {
  /** The line of the log that shows it. */
  line?: string;
  fix: string;
}

const addVariable = (name: string): string =>
  `A job gets none of your variables. Add ${name} to build.env, as a value or as a secret: ${name}: { fromEnv: ${name} }`;

const VARIABLE = '([A-Z][A-Z\\d]*(?:_[A-Z\\d]+)+)';

/** The first that matches a line of the log is taken. */
const SIGNS: [RegExp, (found: string, otherVersions: string) => string][] = [
  [
    /(?:: |^)([\w.+-]+): (?:command )?not found$|spawn(?:Sync)? ([\w.+-]+) ENOENT|^make(?:\[\d+\])?: ([\w.+-]+): No such file|^(?:\/usr\/bin\/)?env: .([\w.+-]+).: No such file/,
    howToInstall,
  ],
  [
    /no such (?:sub)?command: .([\w-]+)|'cargo-([\w-]+)' is not installed/,
    (name) => `Install Cargo's ${name} where landq runs.`,
  ],
  [
    /(?:ECONNREFUSED|connection refused|connect to).*?(?:127\.0\.0\.1|localhost|::1)\W+(?:port )?(\d{2,5})\b(?!\.\d)|(?:127\.0\.0\.1|localhost|::1)\W+(?:port )?(\d{2,5})\b(?!\.\d).*refused/i,
    (port) =>
      `A job cannot reach this machine's loopback. Run the service on port ${port}, and add "hostPorts: [${port}]" to build.`,
  ],
  [
    /Executable doesn't exist at|playwright install/,
    () => 'Run `npx playwright install --with-deps` in a clone, as the user who runs landq.',
  ],
  [
    /Cypress binary is missing|Could not find Chrom/,
    () => 'Install the browsers that the tests use, as the user who runs landq.',
  ],
  [
    /ERR_PNPM_UNSUPPORTED_ENGINE|engine "node" is incompatible|requires (?:at least )?Node(?:\.js)?\b|ERR_UNKNOWN_BUILTIN_MODULE|ERR_UNKNOWN_FILE_EXTENSION|ERR_REQUIRE_ESM|node: bad option/,
    (_, otherVersions) =>
      otherVersions ||
      `The project may need another Node than ${installedRelease('node')}. Put that one first on the PATH that landq is started with.`,
  ],
  [
    /\/landq-plugins-\w+\/[\w.-]+:\d+/,
    () => "landq's plugin does not fit this test runner. Give the job the plain command, with no reports.",
  ],
  [
    /Corepack must currently be enabled/,
    () => 'Run `corepack enable`, so that the version in "packageManager" is used.',
  ],
  [
    /ERR_PNPM_(?:IGNORED_BUILDS|LOCKFILE_BREAKING_CHANGE)|Ignoring not compatible lockfile/,
    () =>
      'The project may need another pnpm than this machine has. Give the version that your CI installs as "packageManager" in package.json.',
  ],
  [
    /ENOTFOUND|EAI_AGAIN|name resolution|Could not resolve host|Couldn't resolve host|Name or service not known|dns error|Network is unreachable/i,
    () =>
      'It needs a host that this machine cannot reach. Set HTTPS_PROXY, list the settings of your mirror in "readable", or take that step out of the job.',
  ],
  [
    /\bE40[134]\b|ERR_PNPM_FETCH_40[134]|\.tgz\b.*\b40[134]\b|\bETARGET\b|No matching distribution/,
    () =>
      "The registry refuses a package or lacks it. Check the registry and the token in your package manager's settings.",
  ],
  [
    /No module named '?([\w.]+)/,
    (name) => `Install ${name} in the Python on landq's PATH, or add a "setup" that installs it.`,
  ],
  [
    /can only install (?:packages when|with an existing)|OUTDATED_LOCKFILE|lockfile (?:needs to be updated|would have been modified|had changes)/,
    () => 'The lockfile does not match the manifests. Install, and commit it to the target.',
  ],
  [
    new RegExp(
      `${VARIABLE}\\W* (?:(?:environment |env )?var(?:iable)? )?(?:is |was )?(?:not (?:set|defined|found)|unset|required|missing|undefined|must be|parameter not set|unbound)|(?:[Mm]issing|KeyError|[Ss]et|not found|required)\\b[^A-Z]{1,40}${VARIABLE}`,
    ),
    addVariable,
  ],
  [
    /(?:ENOENT|No such file).*\/home\/(\.[\w.-]+[^\s'"]*)/,
    (path) => `A job has a home of its own. If it needs yours, add "readable: [~/${path}]" to build.`,
  ],
];

/** Looks in the end of a failed job's log for what the machine or the config lacks. */
export function causeIn(log: string, given: string[], versionAdvice: string[] = []): Cause {
  const otherVersions = versionAdvice.join(' ');
  const lines = log.split('\n').map((line) => line.trim().slice(0, 500));
  for (const [sign, fixFor] of SIGNS) {
    const line = lines.findLast((one) => sign.test(one));
    if (line) return { line, fix: fixFor(sign.exec(line)?.slice(1).find(Boolean) ?? '', otherVersions) };
  }
  const isWithheld = (name: string): boolean =>
    name in process.env && !isInherited(name) && !given.includes(name) && !name.startsWith('LANDQ_');
  const withheld = log.match(new RegExp(VARIABLE, 'g'))?.find(isWithheld);
  if (withheld) return { line: lines.find((line) => line.includes(withheld)), fix: addVariable(withheld) };
  return {
    fix:
      otherVersions ||
      'Run it in a fresh clone of the target. If it fails there too, mend the target or the job. If not, give it what it lacks with "env", "readable" or "hostPorts".',
  };
}
