// Git sets these when it starts landq from a hook. If they were passed on, every call would use that
// repository.
const REPOSITORY_VARIABLES =
  /^GIT_(DIR|WORK_TREE|INDEX_FILE|OBJECT_DIRECTORY|ALTERNATE_OBJECT_DIRECTORIES|QUARANTINE_PATH|SHALLOW_FILE|COMMON_DIR|NAMESPACE|PREFIX)$/;

export const withoutRepositoryVariables = (env: NodeJS.ProcessEnv): NodeJS.ProcessEnv =>
  Object.fromEntries(Object.entries(env).filter(([name]) => !REPOSITORY_VARIABLES.test(name)));

/** Returns the environment of a git process, with `added` over the user's own. */
export const gitEnvironment = (added?: NodeJS.ProcessEnv): NodeJS.ProcessEnv => ({
  ...withoutRepositoryVariables(process.env),
  // landq parses git's messages, so they must be in English.
  LC_ALL: 'C',
  // Nobody could answer a prompt.
  GIT_TERMINAL_PROMPT: '0',
  // A repository that landq makes must be able to hold the remote's objects, whatever the user's defaults are.
  GIT_DEFAULT_HASH: 'sha1',
  GIT_DEFAULT_REF_FORMAT: 'files',
  ...added,
});

/** Returns the variables that add one setting after those that the user has made with GIT_CONFIG_COUNT. */
export function addedSetting(key: string, value: string): NodeJS.ProcessEnv {
  const count = Number(process.env.GIT_CONFIG_COUNT) || 0;
  return {
    GIT_CONFIG_COUNT: String(count + 1),
    [`GIT_CONFIG_KEY_${count}`]: key,
    [`GIT_CONFIG_VALUE_${count}`]: value,
  };
}
