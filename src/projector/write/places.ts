import type { Edits, Row } from './changes.ts';

export type Placement = Row<'placements'>;

interface Place {
  replica: string;
  node: string;
  /** Nothing once the replica has left. */
  row: Placement | undefined;
  isStored: boolean;
  isTouched: boolean;
  /** The same replica's place on another node. There is seldom one, and a list would cost two more objects. */
  next: Place | undefined;
}

/** A cluster's present placement rows, and how they differ from the table's since the last drain. */
export class Places {
  /** A replica's id has its hash already, which a key joined from two names would not. */
  readonly #byReplica = new Map<string, Place>();
  #touched: Place[] = [];

  get(replica: string, node: string): Placement | undefined {
    return this.#find(replica, node)?.row;
  }

  set(replica: string, node: string, row: Placement | undefined) {
    const place = this.#find(replica, node) ?? this.#add(replica, node);
    place.row = row;
    this.#touch(place);
  }

  addStored(row: Placement) {
    Object.assign(this.#add(row.replica, row.node), { row, isStored: true });
  }

  touchAll() {
    for (const first of this.#byReplica.values()) {
      for (let place: Place | undefined = first; place; place = place.next) this.#touch(place);
    }
  }

  drain(cluster: string, { add, put, drop }: Edits<'placements'>) {
    for (const place of this.#touched) {
      const { replica, node, row, isStored } = place;
      if (row) (isStored ? put : add).push(row);
      else {
        if (isStored) drop.push({ cluster, replica, node });
        this.#remove(place);
      }
      place.isStored = true;
      place.isTouched = false;
    }
    this.#touched = [];
  }

  #find(replica: string, node: string): Place | undefined {
    let place = this.#byReplica.get(replica);
    while (place && place.node !== node) place = place.next;
    return place;
  }

  #add(replica: string, node: string): Place {
    const next = this.#byReplica.get(replica);
    const place = { replica, node, row: undefined, isStored: false, isTouched: false, next };
    this.#byReplica.set(replica, place);
    return place;
  }

  #remove(place: Place) {
    let before = this.#byReplica.get(place.replica);
    while (before && before.next !== place) before = before.next;
    if (before) before.next = place.next;
    else if (place.next) this.#byReplica.set(place.replica, place.next);
    else this.#byReplica.delete(place.replica);
  }

  #touch(place: Place) {
    if (!place.isTouched) this.#touched.push(place);
    place.isTouched = true;
  }
}
