// Where a search has put each copy, and what getting there would cost.
import type { Copy } from '../../cluster/replica.ts';
import type { Gauge } from './gauge.ts';
import type { Site } from './site.ts';

/** What the allocator's rules say. The search asks only about changes that it would otherwise keep. */
export interface Rules {
  mayMove(piece: Piece, to: Site): boolean;
  mayLead(piece: Piece, on: Site): boolean;
}

export interface Cost {
  moves: number;
  disk: number;
}

/** A copy in a search. */
export class Piece {
  readonly copy: Copy;
  readonly home: Site;
  readonly ledAtHome: boolean;
  readonly size: Float64Array;
  /** What the role adds; none if it takes nothing. */
  roleSize: Float64Array | undefined = undefined;
  /** The workload's copies, itself included, if it has primaries. */
  family: readonly Piece[] = [];
  /** Where it may be tried; nowhere if it stays. */
  targets: readonly Site[] = [];
  /** Bytes that moving it copies. */
  disk = 0;
  /** What moving it adds to the score. Below zero if it is in the wrong place. */
  price = 0;
  /** The budget for data does not hold it back. */
  light = true;
  /** Two of its kind must not both go to one node. */
  spreads = false;

  site: Site;
  leads: boolean;
  keptSite: Site;
  keptLeads: boolean;
  bestSite: Site;
  bestLeads: boolean;

  constructor(copy: Copy, home: Site, size: Float64Array) {
    this.copy = copy;
    this.size = size;
    this.home = this.site = this.keptSite = this.bestSite = home;
    this.ledAtHome = this.leads = this.keptLeads = this.bestLeads = copy.role === 'primary';
  }

  /** The role has to be handed to it. */
  get takesRole() {
    return this.leads && (!this.ledAtHome || this.site !== this.home);
  }
}

export class Layout {
  readonly pieces: readonly Piece[];
  /** What the layout costs, with the changes being weighed. */
  moves = 0;
  handOvers = 0;
  lightMoves = 0;
  disk = 0;
  /** What those changes add to the score by their prices. */
  price = 0;
  /** A measure of the time that all changes have taken. */
  work = 0;

  readonly gauge: Gauge;
  readonly #rules: Rules;
  readonly #rolePrice: number;
  readonly #residents = new Map<Site, Piece[]>();
  readonly #changed: Piece[] = [];
  readonly #sinceBest = new Set<Piece>();
  readonly #kept = { moves: 0, handOvers: 0, lightMoves: 0, disk: 0 };

  constructor(gauge: Gauge, pieces: readonly Piece[], rules: Rules, rolePrice: number) {
    this.pieces = pieces;
    this.gauge = gauge;
    this.#rules = rules;
    this.#rolePrice = rolePrice;
    for (const piece of pieces) if (piece.targets.length > 0) this.residentsOf(piece.site).push(piece);
  }

  /** The pieces on a site that may leave it. */
  residentsOf(site: Site): Piece[] {
    const known = this.#residents.get(site);
    if (known !== undefined) return known;
    this.#residents.set(site, []);
    return this.residentsOf(site);
  }

  #book(piece: Piece, sign: number) {
    const gauge = this.gauge;
    const { site, leads, roleSize } = piece;
    if (site !== piece.home) {
      this.moves += sign;
      if (piece.light) this.lightMoves += sign;
      this.disk += sign * piece.disk;
      this.price += sign * piece.price;
    }
    if (piece.takesRole) {
      this.moves += sign;
      this.handOvers += sign;
      this.price += sign * this.#rolePrice;
    }
    if (roleSize === undefined) return;
    if (leads) gauge.use(site, roleSize, sign);
    this.work += piece.family.length >> 3;
    for (const other of piece.family) {
      if (other.leads === leads || other.site === site) continue;
      if (leads) gauge.claim(other.site, site, roleSize, sign);
      else gauge.claim(site, other.site, roleSize, sign);
    }
  }

  put(piece: Piece, site: Site, leads: boolean) {
    this.#changed.push(piece);
    this.#book(piece, -1);
    if (site !== piece.site) {
      this.gauge.use(piece.site, piece.size, -1);
      this.gauge.use(site, piece.size, 1);
    }
    piece.site = site;
    piece.leads = leads;
    this.#book(piece, 1);
  }

  /** How much the changes raise the score, prices included. */
  weigh(): number {
    return this.gauge.weigh() + this.price;
  }

  #meetsSibling(piece: Piece): boolean {
    const meets = (other: Piece) =>
      other !== piece &&
      other.site === piece.site &&
      other.site !== other.home &&
      other.copy.workload === piece.copy.workload;
    if (!piece.spreads) return false;
    if (piece.family.length > 0) return piece.family.some(meets);
    return this.residentsOf(piece.site).some(meets) || this.#changed.some(meets);
  }

  /** The rules judge each piece against where the others began; the ordering of the plan has the last word. */
  isAllowed(): boolean {
    if (!this.gauge.fits()) return false;
    for (const piece of this.#changed) {
      const arrives = piece.site !== piece.home && piece.site !== piece.keptSite;
      if (arrives && (!this.#rules.mayMove(piece, piece.site) || this.#meetsSibling(piece))) return false;
      if (piece.takesRole && !this.#rules.mayLead(piece, piece.site)) return false;
    }
    return true;
  }

  keep() {
    for (let piece = this.#changed.pop(); piece !== undefined; piece = this.#changed.pop()) {
      if (piece.site !== piece.keptSite) {
        const left = this.residentsOf(piece.keptSite);
        left.splice(left.indexOf(piece), 1);
        this.residentsOf(piece.site).push(piece);
      }
      piece.keptSite = piece.site;
      piece.keptLeads = piece.leads;
      this.#sinceBest.add(piece);
    }
    this.#kept.moves = this.moves;
    this.#kept.handOvers = this.handOvers;
    this.#kept.lightMoves = this.lightMoves;
    this.#kept.disk = this.disk;
    this.price = 0;
    this.gauge.keep();
  }

  drop() {
    for (let piece = this.#changed.pop(); piece !== undefined; piece = this.#changed.pop()) {
      piece.site = piece.keptSite;
      piece.leads = piece.keptLeads;
    }
    this.moves = this.#kept.moves;
    this.handOvers = this.#kept.handOvers;
    this.lightMoves = this.#kept.lightMoves;
    this.disk = this.#kept.disk;
    this.price = 0;
    this.gauge.drop();
  }

  /** Keeps changes that go back to an earlier layout, in which nodes may need mending that no longer do. */
  impose() {
    this.gauge.weigh(true);
    this.keep();
  }

  markBest() {
    for (const piece of this.#sinceBest) {
      piece.bestSite = piece.site;
      piece.bestLeads = piece.leads;
    }
    this.#sinceBest.clear();
  }

  returnToBest() {
    for (const piece of this.#sinceBest) this.put(piece, piece.bestSite, piece.bestLeads);
    this.impose();
    this.#sinceBest.clear();
  }
}
