// The rules that tie pods to each other: affinity, anti-affinity, topology spread and host ports.
import type { RuleSpec } from '../../contract/rules.ts';
import { Dependencies } from '../dependencies.ts';
import { append, labelName, type Transcript } from '../transcript.ts';
import type { Node, PodTerm, Requirement } from './dump.ts';
import { type Family, hostPortsOf, NAMESPACE, WORKLOAD } from './families.ts';
import { oneOf, requirementsOf, selects, testOf } from './selectors.ts';

const HOSTNAME = 'kubernetes.io/hostname';
const EVERYTHING = { matchLabels: {}, matchExpressions: [] };

const labelFor = (topologyKey: string) => (topologyKey === HOSTNAME ? 'node' : labelName(topologyKey));
const domainOf = ({ metadata }: Node, key: string) => (key === HOSTNAME ? metadata.name : metadata.labels[key]);
const domainsOf = (nodes: Node[], key: string) => nodes.flatMap((node) => domainOf(node, key) ?? []);

/** A rule, with the reason why it cannot be required, if there is one. */
interface Candidate {
  rule: RuleSpec;
  obstacle?: string;
}

const unless = (holds: boolean) => (holds ? undefined : 'its running pods break it');

export class PodRules {
  readonly #byNamespace = new Map<string, Family[]>();
  readonly #families: Family[];
  readonly #together = new Dependencies<Family>();
  readonly #transcript: Transcript;

  constructor(families: Family[], transcript: Transcript) {
    this.#families = families;
    this.#transcript = transcript;
    for (const family of families) append(this.#byNamespace, family.first.metadata.namespace, family);
  }

  /** A dump has no namespaces, so of their labels only the one that holds the name is known. */
  #scopeOf({ namespaces, namespaceSelector }: PodTerm, { first }: Family): Requirement[] {
    if (!namespaceSelector) return [oneOf(NAMESPACE, namespaces.length > 0 ? namespaces : [first.metadata.namespace])];
    const wanted = requirementsOf(namespaceSelector);
    if (wanted.length === 0) return [];
    if (namespaces.length === 0 && wanted.every(({ key }) => key === 'kubernetes.io/metadata.name')) {
      return wanted.map((one) => ({ ...one, key: NAMESPACE }));
    }
    this.#transcript.note(first.place, 'a namespaceSelector is left out, so its term looks at every namespace');
    return [];
  }

  #selected(requirements: Requirement[]): Family[] {
    const [scope] = requirements;
    const isScoped = scope?.key === NAMESPACE && scope.operator === 'In';
    const candidates = isScoped
      ? [...new Set(scope.values)].flatMap((name) => this.#byNamespace.get(name) ?? [])
      : this.#families;
    return candidates.filter(({ labels }) => selects(requirements, labels));
  }

  #term(term: PodTerm, isAffinity: boolean, family: Family, isRequired: boolean): Candidate[] {
    const { topologyKey: key, labelSelector } = term;
    const requirements = [
      ...this.#scopeOf(term, family),
      ...(labelSelector ? requirementsOf(labelSelector) : [oneOf(WORKLOAD, [])]),
    ];
    const selected = this.#selected(requirements);
    const others = selected.filter((other) => other !== family);
    const exact = testOf(requirements);
    if (!exact)
      this.#transcript.note(family.first.place, 'a pod selector became the list of the workloads that it selects now');
    const test = exact ?? { [WORKLOAD]: others.map(({ name }) => name) };
    const [per, own] = [labelFor(key), domainsOf(family.homes, key)];
    const theirs = new Set(others.flatMap(({ homes }) => domainsOf(homes, key)));
    const selectsItself = selected.length > others.length;
    if (!isAffinity) {
      const apart = { rule: { apart: test, per }, obstacle: unless(!own.some((domain) => theirs.has(domain))) };
      const alone = { rule: { limit: 1, per }, obstacle: unless(new Set(own).size === own.length) };
      return selectsItself ? [alone, apart] : [apart];
    }
    if (selectsItself && others.length === 0)
      return [{ rule: { together: per }, obstacle: unless(new Set(own).size <= 1) }];
    const broken = unless(own.length === family.homes.length && own.every((domain) => theirs.has(domain)));
    const closesCycle = isRequired && !broken && !this.#together.tryAdd(family, others);
    return [{ rule: { with: test, per }, obstacle: closesCycle ? 'it closes a cycle' : broken }];
  }

  #spreads(family: Family, allowed: Node[]) {
    const { place, metadata, spec } = family.first;
    return spec.topologySpreadConstraints.map(
      ({ topologyKey: key, maxSkew, whenUnsatisfiable, labelSelector, minDomains }) => {
        const selected = labelSelector
          ? this.#selected([oneOf(NAMESPACE, [metadata.namespace]), ...requirementsOf(labelSelector)])
          : [];
        if (selected.length !== 1 || selected[0] !== family) {
          this.#transcript.note(
            place,
            `its spread over ${key} counts the pods of its own workload, not those that its selector picks`,
          );
        }
        if (minDomains) this.#transcript.note(place, `minDomains of its spread over ${key} is left out`);
        const counts = new Map(domainsOf(allowed, key).map((domain) => [domain, 0]));
        for (const domain of domainsOf(family.homes, key)) counts.set(domain, (counts.get(domain) ?? 0) + 1);
        const skew = Math.max(...counts.values()) - Math.min(...counts.values());
        return {
          rule: { spread: labelFor(key), maxSkew },
          obstacle: unless(skew <= maxSkew),
          isRequired: whenUnsatisfiable === 'DoNotSchedule',
        };
      },
    );
  }

  /** Kubernetes leaves a running pod alone when a rule stops holding, so a rule that is broken now is only preferred. */
  of(family: Family, allowed: Node[]): Record<'require' | 'prefer' | 'scores', RuleSpec[]> {
    const { podAffinity, podAntiAffinity } = family.first.spec.affinity;
    const spreads = this.#spreads(family, allowed);
    const candidates: Candidate[] = spreads.filter(({ isRequired }) => isRequired);
    const scores: RuleSpec[] = [];
    for (const terms of [podAffinity, podAntiAffinity]) {
      for (const term of terms.requiredDuringSchedulingIgnoredDuringExecution) {
        candidates.push(...this.#term(term, terms === podAffinity, family, true));
      }
      for (const { weight, podAffinityTerm } of terms.preferredDuringSchedulingIgnoredDuringExecution) {
        scores.push(
          ...this.#term(podAffinityTerm, terms === podAffinity, family, false).map(({ rule }) => ({ ...rule, weight })),
        );
      }
    }
    // A host port is an anti-affinity, in every namespace, to the pods that take the same one.
    for (const key of new Set(hostPortsOf(family.first))) {
      const labelSelector = { matchLabels: { [key]: '' }, matchExpressions: [] };
      const term = { topologyKey: HOSTNAME, labelSelector, namespaces: [], namespaceSelector: EVERYTHING };
      candidates.push(...this.#term(term, false, family, true));
    }
    for (const { rule, obstacle } of candidates) {
      if (obstacle)
        this.#transcript.note(
          family.first.place,
          `${JSON.stringify(rule)} is preferred and not required, since ${obstacle}`,
        );
    }
    return {
      require: candidates.flatMap(({ rule, obstacle }) => (obstacle ? [] : [rule])),
      prefer: [
        ...candidates.filter(({ obstacle }) => obstacle),
        ...spreads.filter(({ isRequired }) => !isRequired),
      ].map(({ rule }) => rule),
      scores,
    };
  }
}
