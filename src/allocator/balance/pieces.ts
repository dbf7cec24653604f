// Sets up a search: which replicas may go where, and at what price.
import { byName, type Node } from '../../cluster/node.ts';
import { byIndex, type Copy } from '../../cluster/replica.ts';
import type { Workload } from '../../cluster/workload.ts';
import { choose } from '../choice/choose.ts';
import { compareRanks } from '../choice/ranking.ts';
import { Gauge } from './gauge.ts';
import type { Cohort } from './imbalance.ts';
import { type Cost, Layout, Piece, type Rules } from './layout.ts';
import { diskOf, type Rehearsal } from './rehearsal.ts';
import type { Site } from './site.ts';
import { copiesOn } from './slices.ts';
import { type Destinations, mayHandOver, mayTakeRoleAlong, takesPart } from './verdicts.ts';

/** What moving every replica, copying all data and handing over every role would add to the score: 0.05 in all. */
const PRICE = { moves: 0.015, data: 0.03, roles: 0.005 };
/** With a budget, prices only break ties. */
const BUDGET_DISCOUNT = 0.001;
/** What it is worth to leave a node that breaks a required rule, or gives up a preferred one. */
const MENDED_RULE = 10;
const MET_PREFERENCE = 1;

export interface Scope {
  resources: readonly number[];
  cohorts: readonly Cohort[];
  /** Replicas leave and reach these only. A role may go to a standby anywhere. */
  nodes: readonly Node[];
  budget: Cost;
  /** A replica goes only where there is room before any other has left. */
  withinRoom: boolean;
}

/** Asks the allocator once about each piece and site. */
class Verdicts implements Rules {
  readonly #rehearsal: Rehearsal;
  readonly #withinRoom: boolean;
  readonly #known = new Map<Piece, { to?: Destinations; moves: Map<Site, boolean>; leads: Map<Site, boolean> }>();

  constructor(rehearsal: Rehearsal, withinRoom: boolean) {
    this.#rehearsal = rehearsal;
    this.#withinRoom = withinRoom;
  }

  #about(piece: Piece) {
    let known = this.#known.get(piece);
    if (known) return known;
    known = { to: undefined, moves: new Map(), leads: new Map() };
    this.#known.set(piece, known);
    return known;
  }

  mayMove(piece: Piece, site: Site): boolean {
    const known = this.#about(piece);
    let verdict = known.moves.get(site);
    if (verdict !== undefined) return verdict;
    known.to ??= this.#rehearsal.destinationsOf(piece.copy, false);
    const { to, moves } = known;
    const isOffered = piece.targets.includes(site) && !this.#rehearsal.deadEnds.get(piece.copy)?.includes(site.node);
    verdict = isOffered && (this.#withinRoom ? to.hasRoomFor(site.node) : to.mightTake(site.node));
    moves.set(site, verdict);
    return verdict;
  }

  #couldLead({ copy, home, ledAtHome, family }: Piece, site: Site): boolean {
    const { rules, survey, workload } = this.#rehearsal.context.caseOf(copy.workload);
    if (ledAtHome && !mayTakeRoleAlong(copy)) return false;
    if (rules.both.all.length === rules.replica.require.length && !workload.scores && !workload.favourite) {
      return site.node.open;
    }
    if (site !== home) return this.#rehearsal.destinationsOf(copy, true).mightTake(site.node);
    return family.some((other) => other.ledAtHome && mayHandOver(survey, other.copy, copy));
  }

  mayLead(piece: Piece, site: Site): boolean {
    const { leads } = this.#about(piece);
    const verdict = leads.get(site) ?? this.#couldLead(piece, site);
    leads.set(site, verdict);
    return verdict;
  }
}

function copiesByWorkload(nodes: readonly Node[]): [Workload, Copy[]][] {
  const found = new Map<Workload, Copy[]>();
  for (const node of nodes) {
    for (const copy of node.copies) {
      const others = found.get(copy.workload);
      if (others) others.push(copy);
      else found.set(copy.workload, [copy]);
    }
  }
  return [...found].sort(([a], [b]) => byName(a, b));
}

/** A replica that breaks a rule may go wherever it is allowed; one that could meet more of `prefer`, to such nodes. */
function redirect(piece: Piece, rehearsal: Rehearsal, gauge: Gauge, sites: Site[]) {
  const { copy } = piece;
  const { survey, rules } = rehearsal.context.caseOf(copy.workload);
  const isStranded = survey.departureOf(copy) !== undefined;
  if (!isStranded && rules.replica.prefer.length === 0) return;
  const to = rehearsal.destinationsOf(copy, false);
  const { ranking } = to;
  if (isStranded) {
    piece.targets = sites.filter(({ node }) => to.mightTake(node));
    piece.price -= MENDED_RULE;
    return;
  }
  const present = ranking.preferencesOf(copy.node);
  const accepts = (node: Node) => compareRanks(ranking.preferencesOf(node), present) < 0 && to.hasRoomFor(node);
  const best = present.includes(1) ? choose(to.request.with({ accepts }))?.node : undefined;
  if (!best) return;
  const wanted = ranking.preferencesOf(best);
  const equals = sites.filter(({ node }) => node !== best && compareRanks(ranking.preferencesOf(node), wanted) <= 0);
  piece.targets = [gauge.siteOf(best), ...equals];
  piece.price -= MET_PREFERENCE;
}

export function layOut(rehearsal: Rehearsal, { resources, cohorts, nodes, budget, withinRoom }: Scope): Layout {
  const { context } = rehearsal;
  const gauge = new Gauge(context.cluster, resources, cohorts);
  const inScope = new Set(nodes);
  const open = nodes.filter((node) => node.open).map((node) => gauge.siteOf(node));
  const openIn = new Map(cohorts.map((cohort) => [cohort, open.filter((site) => site.cohort === cohort)]));
  const local = copiesByWorkload(nodes);
  const copies = copiesOn(cohorts.flatMap((cohort) => cohort.nodes));
  const meanDisk = local.flatMap(([, some]) => some).reduce((sum, copy) => sum + diskOf(copy), 0) / copiesOn(nodes);
  const hasBudget = Math.min(budget.moves, budget.disk) < Number.POSITIVE_INFINITY;
  const rate = (hasBudget ? BUDGET_DISCOUNT : 1) / copies;

  function pieceOf(copy: Copy, size: Float64Array): Piece {
    const { spec } = copy.workload;
    const piece = new Piece(copy, gauge.siteOf(copy.node), size);
    const { home } = piece;
    piece.disk = diskOf(copy);
    piece.price = rate * (PRICE.moves + (piece.disk > 0 ? (PRICE.data * piece.disk) / meanDisk : 0));
    piece.light = piece.disk === 0 || budget.disk === Number.POSITIVE_INFINITY;
    piece.spreads = spec.maxPerNode !== null || spec.spread.includes('node');
    if (!inScope.has(copy.node) || spec.replicas === 'all' || !rehearsal.mayLeave(copy)) return piece;
    piece.targets = home.fault > 0 ? open : ((home.cohort && openIn.get(home.cohort)) ?? []);
    redirect(piece, rehearsal, gauge, open);
    return piece;
  }

  const pieces = local.flatMap(([workload, some]) => {
    if (!takesPart(context.caseOf(workload))) return [];
    const hasRoles = workload.spec.primaries > 0;
    const size = gauge.amountsOf(workload.size.grains);
    const family = (hasRoles ? [...workload.copies] : some).sort(byIndex).map((copy) => pieceOf(copy, size));
    if (!hasRoles) return family.filter(({ targets }) => targets.length > 0);
    const roleSize = gauge.amountsOf(workload.primarySize.grains);
    for (const piece of family) {
      piece.family = family;
      if (roleSize.some((amount) => amount > 0)) piece.roleSize = roleSize;
    }
    return family;
  });
  return new Layout(gauge, pieces, new Verdicts(rehearsal, withinRoom), rate * PRICE.roles);
}
