// This package cannot be required, so the alias in project.json puts it into the bundle.
import { data, Evaluator, Lexer, Parser } from '@actions/expressions';

/** An expression needs a value that only a run on the forge has. */
export class Unknown extends Error {}

/** The values that expressions read, by the name of their context. */
export type Contexts = Record<string, unknown>;

const CONTEXTS = 'github gitea env vars job jobs steps runner secrets strategy matrix needs inputs'.split(
  ' ',
);
/** A missing key of these is null, as on the forge. Any other missing key is unknown. */
const COMPLETE = /^(matrix|inputs|env)\b/;

class KnownValues extends data.Dictionary {
  constructor(
    private readonly path: string,
    values: object,
  ) {
    super();
    for (const [key, value] of Object.entries(values))
      if (value !== undefined) this.add(key, toData(value, `${path}${key}.`));
  }

  override get(key: string): data.ExpressionData | undefined {
    const value = super.get(key);
    // `add` also calls this, to find a key that is there already.
    if (value || !this.isFilled || COMPLETE.test(this.path)) return value;
    throw new Unknown(this.path + key);
  }

  private readonly isFilled?: boolean = true;
}

const toData = (value: unknown, path: string): data.ExpressionData =>
  value && typeof value === 'object' && !Array.isArray(value)
    ? new KnownValues(path, value)
    : (JSON.parse(JSON.stringify(value), data.reviver) as data.ExpressionData);

type Logical = Parameters<Evaluator['visitLogical']>[0];

const isTrue = (value: data.ExpressionData): boolean =>
  !value.primitive ||
  (value.kind === data.Kind.String ? value.coerceString() !== '' : Boolean(value.number()));

/** Knows that `a && false` is false and `a || true` is true, although `a` is unknown. */
class ConditionEvaluator extends Evaluator {
  override visitLogical({ operator, args }: Logical): data.ExpressionData {
    const decisive = operator.lexeme === '||';
    let unknown: Unknown | undefined;
    let value: data.ExpressionData = new data.Null();
    for (const arg of args) {
      try {
        value = this.eval(arg);
        if (isTrue(value) === decisive) return value;
      } catch (error) {
        if (!(error instanceof Unknown)) throw error;
        unknown = error;
      }
    }
    if (unknown) throw unknown;
    return value;
  }
}

/** The run is taken to be one in which nothing has failed. */
const STATUS_FUNCTIONS = Object.entries({
  success: true,
  always: true,
  failure: false,
  cancelled: false,
}).map(([name, result]) => ({ name, minArgs: 0, maxArgs: 0, call: () => new data.BooleanData(result) }));

function evaluate(expression: string, contexts: Contexts, Kind = Evaluator): data.ExpressionData {
  const all = { ...Object.fromEntries(CONTEXTS.map((name) => [name, {}])), ...contexts };
  try {
    const tree = new Parser(new Lexer(expression).lex().tokens, CONTEXTS, STATUS_FUNCTIONS).parse();
    const functions = new Map(STATUS_FUNCTIONS.map((one) => [one.name, one]));
    return new Kind(tree, new KnownValues('', all), functions).evaluate();
  } catch (error) {
    throw error instanceof Unknown ? error : new Unknown(expression.trim());
  }
}

export const EXPRESSION = /\$\{\{(.*?)\}\}(?!\})/gs;

/** Puts in the value of each `${{ }}`. It throws `Unknown`. */
export const fill = (text: unknown, contexts: Contexts): string =>
  String(text ?? '').replace(EXPRESSION, (_, inner: string) => evaluate(inner, contexts).coerceString());

/** Like `fill`, for a value of any shape. A text that is one expression may give a list or a mapping. */
export function fillAll(value: unknown, contexts: Contexts): unknown {
  if (Array.isArray(value)) return value.map((item) => fillAll(item, contexts));
  if (value && typeof value === 'object')
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, fillAll(item, contexts)]));
  if (typeof value !== 'string') return value;
  const [whole, inner = ''] = [...value.matchAll(EXPRESSION)][0] ?? [];
  return whole === value.trim()
    ? JSON.parse(JSON.stringify(evaluate(inner, contexts), data.replacer))
    : fill(value, contexts);
}

/** Returns nothing where `work` needs an unknown value. */
export function ifKnown<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch (error) {
    if (error instanceof Unknown) return undefined;
    throw error;
  }
}

/** Judges an `if`, or returns nothing if that needs an unknown value. */
export const holds = (condition: unknown, contexts: Contexts): boolean | undefined =>
  ifKnown(() =>
    isTrue(evaluate(String(condition).replace(EXPRESSION, '($1)'), contexts, ConditionEvaluator)),
  );
