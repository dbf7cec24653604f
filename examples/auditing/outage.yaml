# Three nodes run a web tier and a database. In the night, n1 is down for eight minutes.
- {
    type: node.joined,
    source: inventory,
    time: 2030-01-01T00:00:00Z,
    data: { node: n1, zone: a, capacity: { cpu: 8 } },
  }
- { type: node.joined, source: inventory, data: { node: n2, zone: b, capacity: { cpu: 8 } } }
- { type: node.joined, source: inventory, data: { node: n3, zone: c, capacity: { cpu: 8 } } }
- { type: deploy.requested, source: ci, data: { workload: web, replicas: 2, resources: { cpu: 1 } } }
- { type: deploy.requested, source: ci, data: { workload: db, replicas: 2, stateful: true, resources: { cpu: 2 } } }
- { type: node.failed, source: monitor, time: 2030-01-01T03:00:00Z, data: { node: n1 } }
- { type: node.recovered, source: monitor, time: 2030-01-01T03:08:00Z, data: { node: n1 } }
