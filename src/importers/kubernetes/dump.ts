// The parts of `kubectl get nodes,pods -A -o json` that bear on placement.
import { visit } from 'jsonc-parser';
import * as z from 'zod';
import { compareText } from '../../cluster/node.ts';
import { check, name, quote } from '../../contract/fields.ts';
import { addOnce, ImportError, type Transcript } from '../transcript.ts';

const list = <T extends z.ZodType>(item: T) =>
  z
    .array(item)
    .nullish()
    .transform((items) => items ?? []);
/** Pods are compared by their JSON, so the order of keys must not depend on the file. */
const sorted = <T>(value: z.ZodType<T>) =>
  z
    .record(z.string(), value)
    .default({})
    .transform((given) => Object.fromEntries(Object.entries(given).sort(([a], [b]) => compareText(a, b))));
const strings = sorted(z.string());
const quantities = sorted(z.union([z.string(), z.number()]));

const requirement = z.object({
  key: z.string(),
  operator: z.enum(['In', 'NotIn', 'Exists', 'DoesNotExist', 'Gt', 'Lt']),
  values: list(z.string()),
});
const labelSelector = z.object({ matchLabels: strings, matchExpressions: list(requirement) });
const nodeTerm = z.object({ matchExpressions: list(requirement), matchFields: list(requirement) });
const podTerm = z.object({
  topologyKey: z.string(),
  labelSelector: labelSelector.nullish(),
  namespaces: list(z.string()),
  namespaceSelector: labelSelector.nullish(),
});
const podAffinity = z
  .object({
    requiredDuringSchedulingIgnoredDuringExecution: list(podTerm),
    preferredDuringSchedulingIgnoredDuringExecution: list(z.object({ weight: z.number(), podAffinityTerm: podTerm })),
  })
  .prefault({});
const resources = z.object({ requests: quantities }).prefault({});
const container = z.object({
  resources,
  restartPolicy: z.string().optional(),
  ports: list(z.object({ hostPort: z.int().optional(), protocol: z.string().default('TCP') })),
});

/** The fields that say where a pod may go. */
const constraints = z.object({
  nodeSelector: strings,
  affinity: z
    .object({
      nodeAffinity: z
        .object({
          requiredDuringSchedulingIgnoredDuringExecution: z.object({ nodeSelectorTerms: list(nodeTerm) }).nullish(),
          preferredDuringSchedulingIgnoredDuringExecution: list(z.object({ weight: z.number(), preference: nodeTerm })),
        })
        .prefault({}),
      podAffinity,
      podAntiAffinity: podAffinity,
    })
    .prefault({}),
  tolerations: list(
    z.object({
      key: z.string().default(''),
      operator: z.string().default('Equal'),
      value: z.string().default(''),
      effect: z.string().default(''),
    }),
  ),
  topologySpreadConstraints: list(
    z.object({
      topologyKey: z.string(),
      maxSkew: z.int(),
      whenUnsatisfiable: z.enum(['DoNotSchedule', 'ScheduleAnyway']),
      labelSelector: labelSelector.nullish(),
      minDomains: z.int().optional(),
    }),
  ),
  priority: z.number().default(0),
});

const node = z.object({
  metadata: z.object({ name, labels: strings }),
  spec: z
    .object({
      unschedulable: z.boolean().default(false),
      taints: list(
        z.object({
          key: z.string(),
          value: z.string().default(''),
          effect: z.enum(['NoSchedule', 'PreferNoSchedule', 'NoExecute']),
        }),
      ),
    })
    .prefault({}),
  status: z.object({ allocatable: quantities, conditions: list(z.object({ type: z.string(), status: z.string() })) }),
});

const pod = z.object({
  metadata: z.object({
    name,
    namespace: name.default('default'),
    labels: strings,
    deletionTimestamp: z.string().nullish(),
    ownerReferences: list(z.object({ kind: z.string(), name, controller: z.boolean().optional() })),
  }),
  spec: constraints.extend({
    nodeName: z.string().optional(),
    containers: z.array(container),
    initContainers: list(container),
    resources,
    overhead: quantities,
    restartPolicy: z.string().default('Always'),
    schedulerName: z.string().default('default-scheduler'),
    preemptionPolicy: z.string().optional(),
    schedulingGates: list(z.unknown()),
    resourceClaims: list(z.unknown()),
    volumes: list(z.object({ persistentVolumeClaim: z.unknown().optional(), ephemeral: z.unknown().optional() })),
  }),
  status: z.object({ phase: z.string().default('Pending') }).prefault({}),
});

const dump = z.object({ kind: z.string(), items: z.array(z.looseObject({ kind: z.string().optional() })) });

export type Requirement = z.output<typeof requirement>;
export type LabelSelector = z.output<typeof labelSelector>;
export type NodeTerm = z.output<typeof nodeTerm>;
export type PodTerm = z.output<typeof podTerm>;
export type Quantities = z.output<typeof quantities>;
export type Node = z.output<typeof node> & { place: string };
export type Pod = z.output<typeof pod> & { place: string; id: string };

const COMMAND = '`kubectl get nodes,pods -A -o json`';

function firstFault(text: string): string {
  let place = 'the file';
  const onError = (_code: number, _offset: number, _length: number, line: number, column: number) => {
    place = `line ${line + 1}, column ${column + 1}`;
    throw new SyntaxError(place);
  };
  try {
    visit(text, { onError }, { disallowComments: true });
  } catch {
    // The scan ends at the first fault, or where the nesting is too deep for it.
  }
  return place;
}

function parse(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    // JSON.parse names no line, and quotes the file, whose pods can carry secrets in their environment.
    throw new ImportError(firstFault(text), `not valid JSON; expected the whole output of ${COMMAND}`);
  }
}

function checked<T>(place: string, schema: z.ZodType<T>, value: unknown): T {
  const result = check(schema, value);
  if (!result.ok) throw new ImportError(place, result.message);
  return result.value;
}

export function readDump(text: string, transcript: Transcript) {
  const { kind: listKind, items } = checked(`not the output of ${COMMAND}`, dump, parse(text));
  const [nodes, pods] = [new Map<string, Node>(), new Map<string, Pod>()];
  for (const [at, item] of items.entries()) {
    const kind = item.kind ?? listKind.replace(/List$/, '');
    if (kind === 'Node') {
      const read = checked(`items[${at}]`, node, item);
      addOnce(nodes, read.metadata.name, { ...read, place: `items[${at}], node ${read.metadata.name}` });
    } else if (kind === 'Pod') {
      const read = checked(`items[${at}]`, pod, item);
      const id = `${read.metadata.namespace}/${read.metadata.name}`;
      addOnce(pods, id, { ...read, id, place: `items[${at}], pod ${id}` });
    } else transcript.note('items', `those of kind ${quote(kind)} are left out; only nodes and pods are read`);
  }
  if (nodes.size === 0) throw new ImportError('items', `holds no node; expected the output of ${COMMAND}`);
  return { nodes, pods: [...pods.values()] };
}
