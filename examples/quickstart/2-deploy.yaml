# A database with one primary and a web service are deployed. Both spread over the zones.
- type: deploy.requested
  data:
    workload: db
    replicas: 3
    stateful: true
    primaries: 1
    resources: { cpu: 2, memory: 8Gi, disk: 100Gi }
- type: deploy.requested
  data:
    workload: web
    replicas: 6
    resources: { cpu: 500m, memory: 1Gi }
