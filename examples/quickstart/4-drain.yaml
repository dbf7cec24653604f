# A node is drained. Its copy of the database retires only once the replacement is ready.
- type: drain.requested
  data: { node: b1 }
