import { RPC_CODES, RPC_PARAMS, type RpcMethod, type RpcParams } from '@landq/contracts';
import { isTransient, messageOf, UserError } from '@landq/faults';
import { z } from 'zod';

const Id = z.union([z.string(), z.number(), z.null()]);
export type Id = z.infer<typeof Id>;

const Envelope = z.object({
  jsonrpc: z.literal('2.0'),
  id: Id.optional(),
  method: z.string(),
  params: z.union([z.looseObject({}), z.array(z.unknown())]).nullish(),
});
/** A JSON-RPC request. Without an `id` it is a notification, which gets no response. */
export type Envelope = z.infer<typeof Envelope>;

export interface RpcFailure {
  code: number;
  message: string;
  data?: { code: string };
}

/** Returns the request in a frame, or the error response to send back. */
export function readFrame(text: string): Envelope | { id: Id; error: RpcFailure } {
  let frame: unknown;
  try {
    frame = JSON.parse(text);
  } catch {
    return { id: null, error: { code: RPC_CODES.badJson, message: 'The frame is not valid JSON.' } };
  }
  const message =
    'A frame must be one object with "jsonrpc": "2.0", a "method", and perhaps "id" and "params".';
  const id = Id.safeParse((frame as { id?: unknown } | null)?.id).data ?? null;
  return Envelope.safeParse(frame).data ?? { id, error: { code: RPC_CODES.badEnvelope, message } };
}

export function methodNamed(name: string): RpcMethod {
  if (Object.hasOwn(RPC_PARAMS, name)) return name as RpcMethod;
  throw new UserError('unknown-method', `There is no method ${JSON.stringify(name.slice(0, 100))}.`);
}

export function paramsOf<Method extends RpcMethod>(method: Method, given: unknown): RpcParams<Method> {
  const { data, error } = RPC_PARAMS[method].safeParse(given ?? {});
  const [issue] = error?.issues ?? [];
  if (!issue) return data as RpcParams<Method>;
  const message =
    issue.path.length > 0 ? `${issue.path.join('.')} ${issue.message}` : 'params must be an object';
  throw new UserError('invalid-params', message);
}

const CODE_OF: Record<string, number> = {
  'unknown-method': RPC_CODES.unknownMethod,
  'invalid-params': RPC_CODES.badParams,
  'not-found': RPC_CODES.badParams,
};

export function rpcFailureOf(error: unknown): RpcFailure {
  if (error instanceof UserError) {
    const code = error.code === 'unknown-queue' ? 'not-found' : error.code;
    return { code: CODE_OF[code] ?? RPC_CODES.ours, message: error.message, data: { code } };
  }
  const [code, message] = isTransient(error)
    ? ['unavailable', `landq cannot do this now: ${messageOf(error)}`]
    : ['internal', 'landq met a fault of its own; its log has the cause.'];
  return { code: RPC_CODES.ours, message, data: { code } };
}
