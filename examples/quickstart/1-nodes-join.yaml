# Six nodes join, two in each of three zones.
- type: policy.changed
  # By default a failed node has five minutes to come back before its data is copied elsewhere.
  data: { statefulGrace: 0s }
- type: node.joined
  data: { node: a1, zone: a, capacity: &medium { cpu: 8, memory: 32Gi, disk: 500Gi } }
- type: node.joined
  data: { node: a2, zone: a, capacity: *medium }
- type: node.joined
  data: { node: b1, zone: b, capacity: *medium }
- type: node.joined
  data: { node: b2, zone: b, capacity: *medium }
- type: node.joined
  data: { node: c1, zone: c, capacity: *medium }
- type: node.joined
  data: { node: c2, zone: c, capacity: *medium }
