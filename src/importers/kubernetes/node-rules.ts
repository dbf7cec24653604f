// The rules that tie pods to nodes: selectors, node affinity and taints.
import { passes, type RuleSpec, type Test } from '../../contract/rules.ts';
import { labelName, type Transcript } from '../transcript.ts';
import type { Node, NodeTerm, Pod, Requirement } from './dump.ts';
import type { Family } from './families.ts';
import { conditionOf, oneOf, requirementsOf, selects, testOf } from './selectors.ts';

type Taint = Node['spec']['taints'][number];

/** These only repeat a node's state, which is imported as such. */
const STATE_TAINT = /^node\.kubernetes\.io\/(unschedulable|not-ready|unreachable)$/;

const taintsOf = ({ spec }: Node) => spec.taints.filter(({ key }) => !STATE_TAINT.test(key));
const taintLabel = ({ key, effect }: Taint) => `taint/${key}:${effect}`;

/** A node's labels under their names in allot, with one for each taint. */
export const labelsOf = (node: Node): [string, string][] => [
  ...Object.entries(node.metadata.labels).map(([key, value]): [string, string] => [labelName(key), value]),
  ...taintsOf(node).map((taint): [string, string] => [taintLabel(taint), taint.value]),
];

const isKnown = (operator: string) => ['Exists', 'Equal', ''].includes(operator);

const tolerates = ({ spec }: Pod, taint: Taint) =>
  spec.tolerations.some(
    ({ key, operator, value, effect }) =>
      (key || taint.key) === taint.key &&
      (effect || taint.effect) === taint.effect &&
      (operator === 'Exists' || (isKnown(operator) && value === taint.value)),
  );

const renamed = (requirements: Requirement[]) => requirements.map((one) => ({ ...one, key: labelName(one.key) }));
const termRequirements = ({ matchExpressions, matchFields }: NodeTerm) => [
  ...renamed(matchExpressions),
  ...matchFields.map((one) => ({ ...one, key: 'node' })),
];

const namesOf = (nodes: Node[]) => nodes.map(({ metadata }) => metadata.name);

function admits(rule: RuleSpec, labels: Map<string, string>): boolean {
  return 'match' in rule ? passes(labels, rule.match) : !('avoid' in rule && passes(labels, rule.avoid));
}

function ruleOf(requirement: Requirement): RuleSpec {
  const test = { [requirement.key]: conditionOf(requirement) };
  return requirement.operator === 'NotIn' ? { avoid: test } : { match: test };
}

/** A static pod belongs to its node. A DaemonSet whose pods differ gives each node to one of its workloads. */
function pinsOf(family: Family): Requirement[] {
  const { kind, homes, siblings } = family;
  const [eldest, ...others] = siblings;
  if (kind === 'Node' || (kind === 'DaemonSet' && family !== eldest)) return [oneOf('node', namesOf(homes))];
  if (kind !== 'DaemonSet') return [];
  const ceded = others.flatMap((other) => other.homes).filter((node) => !homes.includes(node));
  return ceded.length > 0 ? [{ key: 'node', operator: 'NotIn', values: namesOf(ceded) }] : [];
}

export class NodeRules {
  readonly #labels: Map<Node, Map<string, string>>;
  readonly #taints: Taint[];
  readonly #transcript: Transcript;

  constructor(nodes: Node[], transcript: Transcript) {
    this.#labels = new Map(nodes.map((node) => [node, new Map([...labelsOf(node), ['node', node.metadata.name]])]));
    this.#taints = [...new Map(nodes.flatMap(taintsOf).map((taint) => [JSON.stringify(taint), taint])).values()];
    this.#transcript = transcript;
  }

  #where(test: (labels: Map<string, string>) => boolean): Node[] {
    return [...this.#labels].flatMap(([node, labels]) => (test(labels) ? [node] : []));
  }

  /** The nodes on which all these rules hold. */
  allowedBy(rules: RuleSpec[]): Node[] {
    return this.#where((labels) => rules.every((rule) => admits(rule, labels)));
  }

  /** Any one of the terms. An empty term matches no node. */
  #anyOf(terms: Requirement[][], pod: Pod): Test {
    return terms
      .filter((term) => term.length > 0)
      .map((term) => {
        const test = testOf(term);
        if (test) return test;
        this.#transcript.note(pod.place, 'a node affinity term became the list of the nodes that it selects now');
        return { node: namesOf(this.#where((labels) => selects(term, labels))) };
      });
  }

  #untolerated(pod: Pod, isSoft: boolean): RuleSpec[] {
    const taints = this.#taints.filter(
      (taint) => (taint.effect === 'PreferNoSchedule') === isSoft && !tolerates(pod, taint),
    );
    return taints.length > 0 ? [{ avoid: taints.map((taint) => ({ [taintLabel(taint)]: taint.value })) }] : [];
  }

  /** Kubernetes checks a rule only when it places a pod, and allot always. So a rule admits the nodes where pods run. */
  #lenient(rule: RuleSpec, { homes, first }: Family): RuleSpec {
    if (homes.every((node) => admits(rule, this.#labels.get(node) ?? new Map()))) return rule;
    this.#transcript.note(
      first.place,
      `its workload runs where ${JSON.stringify(rule)} fails, so that became a list of nodes`,
    );
    const allowed = new Set([...this.allowedBy([rule]), ...homes]);
    return { match: { node: namesOf([...allowed]) } };
  }

  of(family: Family): Record<'require' | 'prefer' | 'scores', RuleSpec[]> {
    const pod = family.first;
    for (const { key, operator } of pod.spec.tolerations.filter((one) => !isKnown(one.operator))) {
      this.#transcript.note(pod.place, `its toleration of "${key}" is left out, for its operator "${operator}"`);
    }
    const { nodeAffinity } = pod.spec.affinity;
    const terms = nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms.map(termRequirements);
    const only = terms?.length === 1 && terms[0]?.length ? terms[0] : undefined;
    const selector = renamed(requirementsOf({ matchLabels: pod.spec.nodeSelector, matchExpressions: [] }));
    const require = [
      ...[...pinsOf(family), ...selector, ...(only ?? [])].map(ruleOf),
      ...(terms && !only ? [{ match: this.#anyOf(terms, pod) }] : []),
      // The kubelet starts a static pod whatever its node's taints.
      ...(family.kind === 'Node' ? [] : this.#untolerated(pod, false)),
    ];
    return {
      require: require.map((rule) => this.#lenient(rule, family)),
      prefer: this.#untolerated(pod, true),
      scores: nodeAffinity.preferredDuringSchedulingIgnoredDuringExecution.map(({ weight, preference }) => ({
        match: this.#anyOf([termRequirements(preference)], pod),
        weight,
      })),
    };
  }
}
