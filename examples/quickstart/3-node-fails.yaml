# The primary's node fails. It is fenced before a standby is promoted, and its replicas go elsewhere.
- type: node.failed
  data: { node: a1 }
