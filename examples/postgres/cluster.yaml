# Three nodes, which are three directories on this machine, and a database that runs on two of them.
- { type: policy.changed, data: { statefulGrace: 5s } }
- { type: node.joined, data: { node: a, capacity: { disk: 1Gi } } }
- { type: node.joined, data: { node: b, capacity: { disk: 1Gi } } }
- { type: node.joined, data: { node: c, capacity: { disk: 1Gi } } }
- type: deploy.requested
  data: { workload: db, stateful: true, replicas: 2, primaries: 1, resources: { disk: 200Mi } }
