// Turns a layout into steps, in an order in which the allocator's rules allow each.

import type { Cost, Layout, Piece } from './layout.ts';
import type { Rehearsal } from './rehearsal.ts';
import type { Site } from './site.ts';

/** Each pass takes every step that can be taken, so this bounds the length of a chain of steps that wait in turn. */
const PASSES = 24;
/** How many are tried. */
const PASSING_HAND_OVERS = 500;
const LEAST_GAIN = 1e-9;

class Ordering {
  readonly #layout: Layout;
  readonly #rehearsal: Rehearsal;
  readonly #budget: Cost;
  readonly #goals = new Map<Piece, { site: Site; leads: boolean }>();
  readonly #start: number;
  /** After each step: the score, and the moves made. */
  readonly #tally = [{ score: 0, moves: 0 }];
  #tries = PASSING_HAND_OVERS;

  constructor(layout: Layout, rehearsal: Rehearsal, budget: Cost) {
    this.#layout = layout;
    this.#rehearsal = rehearsal;
    this.#budget = budget;
    this.#start = rehearsal.takes.length;
    for (const piece of layout.pieces) {
      if (piece.site === piece.home && piece.leads === piece.ledAtHome) continue;
      this.#goals.set(piece, { site: piece.site, leads: piece.leads });
      layout.put(piece, piece.home, piece.ledAtHome);
    }
    layout.impose();
  }

  #goalOf(piece: Piece) {
    return this.#goals.get(piece) ?? { site: piece.home, leads: piece.ledAtHome };
  }

  #isDone(piece: Piece): boolean {
    const { site, leads } = this.#goalOf(piece);
    return piece.site === site && piece.leads === leads;
  }

  /** Keeps the changes that the layout has been given, if the budget and the rules allow them. */
  #conclude(moves: number, rehearse: () => boolean): boolean {
    const layout = this.#layout;
    const last = this.#tally.at(-1) ?? { score: 0, moves: 0 };
    const now = { score: last.score + layout.weigh(), moves: last.moves + moves };
    const isAffordable = now.moves <= this.#budget.moves && layout.disk <= this.#budget.disk;
    const isTaken = isAffordable && now.score < Number.POSITIVE_INFINITY && layout.gauge.fits() && rehearse();
    if (isTaken) this.#tally.push(now);
    if (isTaken) layout.keep();
    else layout.drop();
    return isTaken;
  }

  #relocate(piece: Piece, to: Site): boolean {
    this.#layout.put(piece, to, piece.leads);
    return this.#conclude(piece.leads ? 2 : 1, () => this.#rehearsal.tryRelocating(piece.copy, to.node));
  }

  #handOver(from: Piece, to: Piece): boolean {
    this.#layout.put(from, from.site, false);
    this.#layout.put(to, to.site, true);
    return this.#conclude(1, () => this.#rehearsal.tryHandingOver(from.copy, to.copy));
  }

  /** A primary that is to end as a standby hands over first, once its heir is in place. */
  #advance(piece: Piece): boolean {
    const goal = this.#goalOf(piece);
    if (!piece.leads || goal.leads) return piece.site !== goal.site && this.#relocate(piece, goal.site);
    const isHeir = (other: Piece) =>
      !other.leads && this.#goalOf(other).leads && other.site === this.#goalOf(other).site;
    return piece.family.some((other) => isHeir(other) && this.#handOver(piece, other));
  }

  #takeBack(from: Piece, to: Piece) {
    this.#tally.pop();
    this.#rehearsal.backTo(this.#rehearsal.takes.length - 1);
    this.#layout.put(to, to.site, false);
    this.#layout.put(from, from.site, true);
    this.#layout.impose();
  }

  /** Makes room for a piece's step by handing a role away from its node for a while. Later passes hand it back. */
  #unblock(waiting: Piece): boolean {
    const { site } = this.#goalOf(waiting);
    for (const piece of [...this.#layout.residentsOf(site)]) {
      if (!piece.leads || !piece.roleSize || !this.#isDone(piece) || this.#tries-- <= 0) continue;
      const other = piece.family.find((one) => !one.leads && this.#isDone(one) && this.#handOver(piece, one));
      if (!other) continue;
      if ([waiting, ...waiting.family].some((one) => one !== piece && one !== other && this.#advance(one))) {
        for (const one of [piece, other]) this.#goals.set(one, this.#goalOf(one));
        return true;
      }
      this.#takeBack(piece, other);
    }
    return false;
  }

  run(): boolean {
    const waiting = () =>
      [...this.#goals.keys()].filter((piece) => !this.#isDone(piece)).sort((a, b) => b.site.fault - a.site.fault);
    for (let pass = 0; pass < PASSES; pass++) {
      const [before, pieces] = [this.#tally.length, waiting()];
      for (const piece of pieces) while (this.#advance(piece));
      if (this.#tally.length === before) pieces.some((piece) => this.#unblock(piece));
      if (this.#tally.length === before) break;
    }
    // Steps that were to prepare for one that cannot be taken are no gain, and are left out.
    let [length, lowest] = [0, 0];
    for (const [taken, { score }] of this.#tally.entries()) {
      if (score < lowest - LEAST_GAIN) [length, lowest] = [taken, score];
    }
    const { deadEnds } = this.#rehearsal;
    for (const piece of waiting()) {
      // Of two that wait for each other, the one that mends something is to try again.
      if (piece.price < 0 || piece.site.fault > 0) continue;
      deadEnds.set(piece.copy, [...(deadEnds.get(piece.copy) ?? []), this.#goalOf(piece).site.node]);
    }
    this.#rehearsal.backTo(this.#start + length);
    return waiting().length === 0;
  }
}

/** Takes the steps in the rehearsal, and says whether they reach the layout that the search found. */
export const order = (layout: Layout, rehearsal: Rehearsal, budget: Cost): boolean =>
  new Ordering(layout, rehearsal, budget).run();
