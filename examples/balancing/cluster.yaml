# Four mirrored VMs run on two nodes. An hour later, a third node joins.
- type: node.joined
  time: 2030-01-01T00:00:00Z
  data: { node: n1, capacity: &host { memory: 96Gi, disk: 1000Gi } }
- type: node.joined
  data: { node: n2, capacity: *host }
- type: deploy.requested
  data: &vm
    workload: vm1
    stateful: true
    replicas: 2
    primaries: 1
    resources: { disk: 100Gi }
    primaryResources: { memory: 16Gi }
- { type: deploy.requested, data: { <<: *vm, workload: vm2 } }
- { type: deploy.requested, data: { <<: *vm, workload: vm3 } }
- { type: deploy.requested, data: { <<: *vm, workload: vm4 } }
- type: node.joined
  time: 2030-01-01T01:00:00Z
  data: { node: n3, capacity: *host }
