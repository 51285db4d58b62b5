import { LIMITS } from '@landq/contracts';
import type { CandidateSpec } from '@landq/sandbox';
import { ReportSummary } from '@landq/test-reports';
import { z } from 'zod';
import type { Task } from './task';

// What a job's pod and the gateway say to each other. The gateway serves the pod's program, so both have one version.

export const POD_API = '/v1/pod';

/** The variables through which a pod learns where the gateway is, and proves which job it runs. */
export const POD_VARIABLES = { url: 'LANDQ_GATEWAY_URL', token: 'LANDQ_JOB_TOKEN' } as const;

/** A pod that is at work calls this often. */
export const HEARTBEAT_MS = 2_000;

/** All that a pod is told of its job. It holds no secret. */
export interface Assignment {
  queue: string;
  task: Task;
  candidate: CandidateSpec;
  /** The URL of the remote, with no credential. */
  origin: string;
  env: Record<string, string>;
  /** For each secret that the command gets, the pod's variable that holds it. */
  secrets: Record<string, string>;
  isTrusted: boolean;
  /** A hash of the settings that a set-up's result depends on. It is absent if none is stored for this job. */
  setupSettings?: string;
}

/** A pod's first call. The cluster may start two pods for one Job, and only the first gets the assignment. */
export const Claim = z.object({ run: z.uuid(), platform: z.string().max(200) });
export type Claim = z.infer<typeof Claim>;

export interface PodKeyFile {
  path: string;
  mode: number;
  base64: string;
}

const Detail = z.string().transform((detail) => detail.slice(0, 1_000));

export const Heartbeat = z.object({ waitingFor: Detail.nullable() });

/** People save artifacts under their paths, so none may lead out of a folder. */
export const ArtifactPath = z
  .string()
  .max(4_096)
  .refine(
    (path) => path.split('/').every((part) => !['', '.', '..'].includes(part)),
    'must be inside the checkout',
  );

const TestId = z.string().regex(/^[0-9a-f]{16}$/);
export const TestIds = z.array(TestId).max(LIMITS.failedTests);

/** Masking may have made a name or a message longer than the reader left it. */
const Text = z.string().max(4 * LIMITS.testNameLength);
const Listed = z.object({ id: TestId, suite: Text, classname: Text, name: Text, file: Text.optional() });
const Failures = z.array(Listed.extend({ message: Text })).max(LIMITS.failedTests);

/** An outcome in JSON. A change's code can read the pod's token, so all of it is checked. */
export const PostedOutcome = z.object({
  ending: z.discriminatedUnion('status', [
    z.object({ status: z.literal('passed') }),
    z.object({ status: z.literal('failed'), detail: Detail, wasDisturbed: z.boolean() }),
    z.object({ status: z.enum(['timed-out', 'no-verdict']), detail: Detail }),
  ]),
  tests: z
    .object({
      report: ReportSummary.extend({
        failed: Failures,
        retried: Failures,
        problem: Detail.optional(),
        passes: z.array(TestId),
      }).optional(),
      rerun: z.object({ tests: z.array(Listed).max(LIMITS.failedTests), passed: TestIds }).optional(),
      verdict: z
        .union([
          z.object({ next: z.literal('repeat') }),
          z.object({ next: z.literal('fail'), tests: TestIds }),
        ])
        .optional(),
    })
    .optional(),
});
export type PostedOutcome = z.infer<typeof PostedOutcome>;
