// Writes small Kubernetes dumps.
export const node = (name, { labels, ready = 'True', ...spec } = {}) => ({
  kind: 'Node',
  metadata: { name, labels: { 'kubernetes.io/hostname': name, ...labels } },
  spec,
  status: {
    capacity: { cpu: '8' },
    allocatable: { cpu: '7500m', memory: '30Gi', 'ephemeral-storage': '100G', 'hugepages-2Mi': '0' },
    conditions: [{ type: 'Ready', status: ready }],
  },
});

export const asking = (requests, more) => ({ resources: { requests }, ...more });

/** `owner` is `Kind/name`. */
export function pod(name, nodeName, { owner, labels, phase = 'Running', ...spec } = {}) {
  const [kind, ownerName] = owner?.split('/') ?? [];
  return {
    kind: 'Pod',
    metadata: {
      name,
      namespace: 'ns',
      labels,
      ownerReferences: owner && [{ kind, name: ownerName, controller: true }],
    },
    spec: { nodeName, containers: [asking({ cpu: '1' })], ...spec },
    status: { phase },
  };
}

export const dump = (...items) => JSON.stringify({ kind: 'List', items }, null, 2);
export const required = (value) => ({ requiredDuringSchedulingIgnoredDuringExecution: value });
export const near = (app, topologyKey = 'kubernetes.io/hostname') =>
  required([{ topologyKey, labelSelector: { matchLabels: { app } } }]);
