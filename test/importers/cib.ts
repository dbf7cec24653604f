// Writes small CIBs.
export const pairs = (tag, values = {}) =>
  `<${tag}>${Object.entries(values)
    .map(([name, value]) => `<nvpair name="${name}" value="${value}"/>`)
    .join('')}</${tag}>`;

export const meta = (values) => pairs('meta_attributes', values);
export const primitive = (id, inside = '') =>
  `<primitive id="${id}" class="ocf" provider="pacemaker" type="Dummy">${inside}</primitive>`;
export const primitives = (...ids) => ids.map((id) => primitive(id)).join('');
export const group = (id, inside) => `<group id="${id}">${inside}</group>`;
export const clone = (id, settings, inside) => `<clone id="${id}">${meta(settings)}${inside}</clone>`;
export const location = (rsc, node, score, more = '') =>
  `<rsc_location rsc="${rsc}" node="${node}" score="${score}" ${more}/>`;
export const colocation = (rsc, other, score, more = '') =>
  `<rsc_colocation rsc="${rsc}" with-rsc="${other}" score="${score}" ${more}/>`;
export const set = (ids, more = '') =>
  `<resource_set ${more}>${ids.map((id) => `<resource_ref id="${id}"/>`).join('')}</resource_set>`;

/** `start`, or `monitor=7` for a result other than 0. They are written newest first. */
function history([id, operations]) {
  const written = operations.split(' ').map((operation, call) => {
    const [action, code = 0] = operation.split('=');
    const interval = action === 'monitor' ? 10_000 : 0;
    const name = action === 'probe' ? 'monitor' : action;
    return `<lrm_rsc_op operation="${name}" call-id="${call}" rc-code="${code}" op-status="0" interval="${interval}"/>`;
  });
  return `<lrm_resource id="${id}">${written.reverse().join('')}</lrm_resource>`;
}

const ONLINE = 'in_ccm="true" crmd="online" join="member" expected="member"';

export const nodeState = (name, { state = ONLINE, transient, runs = {} }) => `
  <node_state id="${name}" uname="${name}" ${state}>
    <transient_attributes>${pairs('instance_attributes', transient)}</transient_attributes>
    <lrm><lrm_resources>${Object.entries(runs).map(history).join('')}</lrm_resources></lrm>
  </node_state>`;

/** It is Wednesday 2 January 2030, 10:00 UTC. */
export function cib({
  options,
  nodes = { a: {}, b: {}, c: {} },
  resources = '',
  constraints = '',
  more = '',
  status = '',
}) {
  const declared = Object.entries(nodes).map(
    ([name, { attributes, utilization }]) =>
      `<node id="${name}" uname="${name}">${pairs('instance_attributes', attributes)}${pairs('utilization', utilization)}</node>`,
  );
  return `<cib have-quorum="1" execution-date="${Date.UTC(2030, 0, 2, 10) / 1000}"><configuration>
    <crm_config>${pairs('cluster_property_set', options)}</crm_config>
    <nodes>${declared.join('')}</nodes>
    <resources>${resources}</resources>
    <constraints>${constraints}</constraints>${more}
  </configuration>
  <status>${Object.entries(nodes)
    .map(([name, node]) => nodeState(name, node))
    .join('')}${status}</status></cib>`;
}
