import { z } from 'zod';

const Inputs = z.array(z.unknown());
const NamedInputs = z.record(z.string(), Inputs).default({});

const Node = z.object({
  name: z.string(),
  data: z.object({
    root: z.string(),
    sourceRoot: z.string().nullish(),
    tags: z.array(z.string()).default([]),
    namedInputs: NamedInputs,
    targets: z
      .record(z.string(), z.object({ inputs: Inputs.optional(), dependsOn: Inputs.optional() }))
      .default({}),
  }),
});
export type Node = z.infer<typeof Node>;

/** What Nx says about a workspace. */
export const Report = z.object({
  nodes: z.record(z.string(), Node),
  dependencies: z.record(z.string(), z.array(z.object({ target: z.string() }))),
  nxJson: z.object({
    namedInputs: NamedInputs,
    plugins: z
      .array(z.union([z.string(), z.object({ plugin: z.string() }).transform(({ plugin }) => plugin)]))
      .default([]),
  }),
});
export type Report = z.infer<typeof Report>;
