import { type Document, isAlias, isPair, isScalar, parse, visit } from 'yaml';
import { z } from 'zod';
import { section, text } from './values';

/** The name of the container that runs a job's command. */
export const JOB_CONTAINER = 'job';

const mappings = z.array(z.looseObject({}), 'must be a list of mappings').optional();
const texts = z.record(z.string(), z.coerce.string(), 'must be a mapping').optional();

const Container = z.looseObject({
  name: text(`a name, which is "${JOB_CONTAINER}" for the container that runs the command`),
  env: z
    .array(
      z.looseObject({
        name: text("a variable's name"),
        valueFrom: z.looseObject({ secretKeyRef: z.unknown().optional() }).optional(),
      }),
    )
    .optional(),
  envFrom: z
    .array(
      z.looseObject({
        secretRef: z
          .never('would hide which variables to mask; name each one in "env", with a secretKeyRef')
          .optional(),
      }),
    )
    .optional(),
  volumeMounts: mappings,
});

/** Only the keys that landq adds to are checked here. The cluster checks the rest. */
const PodTemplate = section({
  metadata: section({ labels: texts, annotations: texts }).optional(),
  spec: z
    .looseObject({ containers: z.array(Container).optional(), initContainers: mappings, volumes: mappings })
    .optional(),
});

export const Kubernetes = section({
  namespace: text('a namespace')
    .regex(/^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/, 'must be up to 63 small letters, digits and dashes')
    .optional(),
  image: text('an image').optional().describe('It needs sh, git, tar, and Node 20 or later'),
  nodeImage: text('an image').optional().describe('An image to copy Node from, if `image` has none'),
  podTemplate: PodTemplate.optional().describe(
    `What the pod needs besides. The command runs in the container "${JOB_CONTAINER}"`,
  ),
});
export type KubernetesConfig = z.infer<typeof Kubernetes>;

/** A job's own keys go on top of its section's. */
export const kubernetesOf = (
  ...places: { kubernetes?: KubernetesConfig }[]
): { kubernetes?: KubernetesConfig } =>
  places.some(({ kubernetes }) => kubernetes)
    ? { kubernetes: Object.assign({}, ...places.map(({ kubernetes }) => kubernetes)) }
    : {};

/** The rest of the file is read as text, but the cluster tells `1000` from `'1000'`. This reads them as kubectl does. */
export function typePodTemplates(document: Document): void {
  visit(document, {
    Pair(_, { key, value }, path) {
      const parent = path.findLast(isPair)?.key;
      const isTemplate = isScalar(key) && key.value === 'podTemplate';
      if (!isTemplate || !isScalar(parent) || parent.value !== 'kubernetes' || isAlias(value)) return;
      visit(value as Parameters<typeof visit>[0], {
        Scalar(place, scalar) {
          if (place === 'key' || scalar.type !== 'PLAIN' || !/^-?\w[\w.]*$/.test(String(scalar.value)))
            return;
          const typed: unknown = parse(String(scalar.value), { version: '1.1' });
          if (typeof typed === 'number' || typeof typed === 'boolean') scalar.value = typed;
        },
      });
    },
  });
}
