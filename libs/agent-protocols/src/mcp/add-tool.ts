import type { z } from 'zod';

/** Registers one tool. `run` returns text, or an object that is sent as JSON. */
export type AddTool = <Shape extends z.ZodRawShape>(
  name: string,
  description: string,
  shape: Shape,
  run: (input: z.output<z.ZodObject<Shape>>) => Promise<object | string>,
) => void;
