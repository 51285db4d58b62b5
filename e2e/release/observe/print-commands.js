// Loaded before the CLI with --require. It prints the tree of commands in place of running one, which takes one
// process where reading every help text would take one for each command.
const { createRequire } = require('node:module');

const { Command } = createRequire(process.argv[1])('commander');

const choicesOf = ({ argChoices = [] }) => Object.fromEntries(argChoices.map((choice) => [choice, true]));
const valueOf = (given) => ({
  required: given.required,
  variadic: given.variadic,
  default: given.defaultValue ?? null,
  choices: choicesOf(given),
});

function factsOf(command, path) {
  const facts = {
    // By position, so that a new optional argument at the end is only an addition.
    arguments: { ...command.registeredArguments.map(valueOf) },
    requiredArguments: command.registeredArguments.filter(({ required }) => required).length,
    flags: Object.fromEntries(
      command.options.flatMap((flag) =>
        [flag.long, flag.short].filter(Boolean).map((name) => [name, valueOf(flag)]),
      ),
    ),
    mandatoryFlags: command.options.filter(({ mandatory }) => mandatory).map(({ long }) => long),
    ...(command._defaultCommandName && { defaultCommand: command._defaultCommandName }),
  };
  return [[path, facts], ...command.commands.flatMap((inner) => factsOf(inner, `${path} ${inner.name()}`))];
}

Command.prototype.parseAsync = async function printCommands() {
  console.log(JSON.stringify(Object.fromEntries(factsOf(this, this.name()))));
};
