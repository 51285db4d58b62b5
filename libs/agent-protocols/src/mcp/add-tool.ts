import type { z } from 'zod';

/** One call of a tool. */
export interface Call {
  /** It aborts when the caller cancels the call. */
  signal: AbortSignal;
  /** Sends a progress notification, if the caller asked for them. */
  report(message: string): Promise<void>;
}

/** Registers one tool. `run` returns text, or an object that is sent as JSON. */
export type AddTool = <Shape extends z.ZodRawShape>(
  name: string,
  description: string,
  shape: Shape,
  run: (input: z.output<z.ZodObject<Shape>>, call: Call) => Promise<object | string>,
) => void;
