// Ganeti's tags as labels, and the `htools:` cluster tags that turn some of them into rules.
import { type Labels, quote } from '../../contract/fields.ts';
import type { RuleSpec } from '../../contract/rules.ts';
import { append, labelName, type Transcript } from '../transcript.ts';
import type { Cluster, Instance, Node } from './format.ts';

const KINDS = ['iextags', 'nlocation', 'desiredlocation', 'migration', 'allowmigration'];

const labelOf = (tag: string) => `tag/${tag}`;
const tagged = (tag: string) => ({ [labelOf(tag)]: { exists: true } });
const domainOf = (prefix: string) => labelName(prefix === 'group' ? 'location/group' : prefix);

export const tagLabels = (tags: string[]): Labels => Object.fromEntries(tags.map((tag) => [labelOf(tag), '']));

export class Tags {
  /** The arguments of each kind of `htools:` tag. */
  readonly #settings = new Map<string, string[]>();
  /** The instances that carry each exclusion tag. */
  readonly #rivals = new Map<string, Instance[]>();
  readonly #nodes: Node[];
  readonly #transcript: Transcript;

  constructor({ tags, nodes, instances }: Cluster, transcript: Transcript) {
    this.#nodes = nodes;
    this.#transcript = transcript;
    for (const { place, text } of tags) {
      const [, kind = '', argument = ''] = /^htools:(\w+):(.+)$/.exec(text) ?? [];
      if (KINDS.includes(kind)) append(this.#settings, kind, argument);
      else if (text.includes('|'))
        transcript.note(place, 'looks like a policy, but stands among the cluster tags, where htools ignores it too');
      else transcript.note(place, `the cluster tag ${quote(text)} is left out`);
      if (kind === 'migration')
        transcript.note(place, 'migration tags are a preference, so that they never block a failover');
    }
    for (const instance of instances)
      for (const tag of this.#ofKind('iextags', instance.tags)) append(this.#rivals, tag, instance);
  }

  #prefixes(kind: string): string[] {
    return this.#settings.get(kind) ?? [];
  }

  #ofKind(kind: string, tags: string[]): string[] {
    return tags.filter((tag) => this.#prefixes(kind).some((prefix) => tag.startsWith(`${prefix}:`)));
  }

  /** A node's common causes of failure: the tag `power:a` is also the label `power` with the value `a`. */
  locationsOf({ place, tags }: Node): Labels {
    return Object.fromEntries(
      this.#prefixes('nlocation').flatMap((prefix) => {
        const [first, second] = tags.filter((tag) => tag.startsWith(`${prefix}:`));
        if (second)
          this.#transcript.note(place, `a node has one location of a kind, so ${quote(second)} is only a label`);
        return first ? [[domainOf(prefix), first.slice(prefix.length + 1)]] : [];
      }),
    );
  }

  /** Keeps the running instance away from those that share an exclusion tag. A mirror runs where its primary is. */
  #exclusions(instance: Instance, per: string): RuleSpec[] {
    return this.#ofKind('iextags', instance.tags).flatMap((tag) => {
      const rivals = (this.#rivals.get(tag) ?? []).filter((rival) => rival !== instance);
      const kinds: RuleSpec[] = [];
      if (rivals.some(({ secondary }) => secondary))
        kinds.push({ apart: { ...tagged(tag), mirrored: 'yes' }, role: 'primary', per });
      if (rivals.some(({ secondary }) => !secondary)) kinds.push({ apart: { ...tagged(tag), mirrored: 'no' }, per });
      return kinds;
    });
  }

  /** An instance migrates only to a node that has, or is said to accept, each migration tag of its present one. */
  #migration({ primary }: Instance): RuleSpec[] {
    return this.#ofKind('migration', primary.tags).map((tag) => {
      const accepting = this.#prefixes('allowmigration').flatMap((pair) => {
        const [from, to] = pair.split('::');
        return from === tag && to ? [to] : [];
      });
      return { match: [tag, ...accepting].map(tagged) };
    });
  }

  rulesOf(instance: Instance): { require: RuleSpec[]; prefer: RuleSpec[] } {
    const whereItRuns = (rule: RuleSpec): RuleSpec => (instance.secondary ? { ...rule, for: 'primary' } : rule);
    const domains = this.#prefixes('nlocation')
      .filter((prefix) => this.#nodes.some(({ tags }) => tags.some((tag) => tag.startsWith(`${prefix}:`))))
      .map(domainOf);
    const desired = this.#ofKind('desiredlocation', instance.tags).map((tag) => ({ match: tagged(tag) }));
    return {
      require: this.#exclusions(instance, 'node').map(whereItRuns),
      prefer: [
        ...this.#migration(instance).map(whereItRuns),
        ...(instance.secondary ? domains.map((per) => ({ limit: 1, per })) : []),
        ...[...domains.flatMap((per) => this.#exclusions(instance, per)), ...desired].map(whereItRuns),
      ],
    };
  }
}
