// Keeps each node's totals equal to what it holds. Every change to a copy or a hold goes through here.
import type { Cluster } from './cluster.ts';
import type { Node } from './node.ts';
import type { Copy, CopyRecord } from './replica.ts';
import { at, isNothing, largest, NOTHING, plus, type Vector } from './size.ts';
import type { Claim, Hold, Workload } from './workload.ts';

function charge(cluster: Cluster, node: Node, grains: Vector, sign: 1 | -1) {
  while (node.used.length < grains.length) node.used.push(0);
  for (let resource = 0; resource < grains.length; resource++) {
    node.used[resource] = at(node.used, resource) + sign * at(grains, resource);
  }
  cluster.touchLoad(node, sign < 0);
}

function countExclusive(cluster: Cluster, { spec }: Workload, node: Node, sign: 1 | -1) {
  if (!spec.exclusive) return;
  node.exclusives += sign;
  cluster.exclusives += sign;
}

function footprint({ size, resizing, role, heir, workload }: Copy): Vector {
  const own = resizing ? largest(size.grains, resizing.grains) : size.grains;
  return role !== 'standby' || heir ? plus(own, workload.primarySize.grains) : own;
}

function post(cluster: Cluster, { node, workload, role, charged }: Copy, sign: 1 | -1) {
  if (role !== 'standby') node.primaries += sign;
  countExclusive(cluster, workload, node, sign);
  charge(cluster, node, charged, sign);
}

/** Charges a copy to its node, or takes that back. */
export function book(cluster: Cluster, copy: Copy, sign: 1 | -1) {
  if (sign > 0) copy.charged = footprint(copy);
  post(cluster, copy, sign);
}

function claimsOf({ primarySize: { grains }, copies }: Workload): Claim[] {
  const claims: Claim[] = [];
  if (isNothing(grains)) return claims;
  // A copy that the allocator has lifted for a trial is still the workload's, but not its node's.
  for (const leader of copies) {
    if (!leader.leads || !leader.node.copies.has(leader)) continue;
    for (const copy of copies) {
      const { node } = copy;
      const standsBy = copy.role === 'standby' && !copy.heir && !copy.ending;
      if (standsBy && node !== leader.node && node.copies.has(copy)) claims.push({ node, from: leader.node, grains });
    }
  }
  return claims;
}

/** Stakes or withdraws the claims that the others do not have in the same place. */
function stake(cluster: Cluster, claims: Claim[], others: Claim[], sign: 1 | -1) {
  let place = 0;
  for (const { node, from, grains } of claims) {
    const other = others[place++];
    if (other?.node === node && other.from === from && other.grains === grains) continue;
    node.stake(from, grains, sign);
    cluster.touchLoad(node, sign < 0);
  }
}

function setClaims(cluster: Cluster, workload: Workload, claims: Claim[]) {
  stake(cluster, workload.claims, claims, -1);
  stake(cluster, claims, workload.claims, 1);
  workload.claims = claims;
}

/** Brings the failover reserves in line with where the workload's primaries and standbys are. */
export function reclaim(cluster: Cluster, workload: Workload) {
  if (workload.primarySize.grains.length > 0 || workload.claims.length > 0)
    setClaims(cluster, workload, claimsOf(workload));
}

/** Puts a copy on its node, or takes it off, leaving it a part of its workload. */
export function seat(cluster: Cluster, copy: Copy, seated: boolean) {
  if (seated) copy.node.copies.add(copy);
  else copy.node.copies.delete(copy);
  book(cluster, copy, seated ? 1 : -1);
  reclaim(cluster, copy.workload);
}

function shift(copy: Copy, node: Node, role: Copy['role']) {
  if (node !== copy.node) {
    copy.node.copies.delete(copy);
    node.copies.add(copy);
  }
  copy.node = node;
  copy.role = role;
}

/** Where a copy was, with all that the accounts had worked out from that. */
export interface Seat extends Pick<Copy, 'node' | 'role' | 'charged'> {
  readonly copy: Copy;
  claims: Claim[];
}

/** Puts a seated copy on another node, or in another role. Returns the seat that it left. */
export function reseat(cluster: Cluster, copy: Copy, node: Node, role: Copy['role']): Seat {
  const left = { copy, node: copy.node, role: copy.role, charged: copy.charged, claims: copy.workload.claims };
  book(cluster, copy, -1);
  shift(copy, node, role);
  book(cluster, copy, 1);
  reclaim(cluster, copy.workload);
  return left;
}

/**
 * Puts a copy back in a seat, which becomes the one that it now leaves, so a second call undoes the first. The rest of
 * the workload must be as it was in that seat's time.
 */
export function exchange(cluster: Cluster, seat: Seat) {
  const { copy } = seat;
  const { node, role, charged, workload } = copy;
  const { claims } = workload;
  post(cluster, copy, -1);
  shift(copy, seat.node, seat.role);
  copy.charged = seat.charged;
  post(cluster, copy, 1);
  setClaims(cluster, workload, seat.claims);
  seat.node = node;
  seat.role = role;
  seat.charged = charged;
  seat.claims = claims;
}

export function addCopy(cluster: Cluster, copy: Copy) {
  const { replica, workload } = copy;
  if (replica.copies.length === 0) {
    cluster.replicas.set(replica.id, replica);
    workload.indexes.count++;
    workload.indexes.bound = Math.max(workload.indexes.bound, replica.index + 1);
  }
  // `concat` leaves no spare room in the array, which a spread does, and there is one for each replica.
  replica.copies = replica.copies.concat(copy);
  workload.copies.add(copy);
  seat(cluster, copy, true);
  cluster.touchCopy(copy);
}

export function dropCopy(cluster: Cluster, copy: Copy) {
  const { replica, workload } = copy;
  if (!workload.copies.delete(copy)) return;
  replica.copies = replica.copies.filter((other) => other !== copy);
  if (replica.copies.length === 0) {
    cluster.replicas.delete(replica.id);
    workload.indexes.count--;
  }
  succeed(cluster, copy, undefined);
  if (copy.predecessor) succeed(cluster, copy.predecessor, undefined);
  seat(cluster, copy, false);
  cluster.touchCopy(copy);
}

export function changeCopy(
  cluster: Cluster,
  copy: Copy,
  change: Partial<CopyRecord & Pick<Copy, 'size' | 'resizing'>>,
) {
  book(cluster, copy, -1);
  Object.assign(copy, change);
  book(cluster, copy, 1);
  reclaim(cluster, copy.workload);
  cluster.touchCopy(copy);
}

/** Names the copy that is to take another's place, or says that none is. */
export function succeed(cluster: Cluster, copy: Copy, successor: Copy | undefined) {
  if (copy.successor) copy.successor.predecessor = undefined;
  copy.successor = successor;
  if (successor) successor.predecessor = copy;
  else if (!copy.ending) copy.leaving = undefined;
  cluster.touchLoad(copy.node);
  cluster.touchCopy(copy);
}

export function addHold(cluster: Cluster, workload: Workload, node: Node, withRole: boolean): Hold {
  const charged = plus(workload.size.grains, withRole ? workload.primarySize.grains : NOTHING);
  const hold = { workload, node, withRole, charged };
  workload.holds = [...workload.holds, hold];
  seatHold(cluster, hold, true);
  cluster.touchWorkload(workload);
  return hold;
}

export function dropHold(cluster: Cluster, hold: Hold) {
  hold.workload.holds = hold.workload.holds.filter((other) => other !== hold);
  seatHold(cluster, hold, false);
  cluster.touchWorkload(hold.workload);
}

export function seatHold(cluster: Cluster, hold: Hold, seated: boolean) {
  const { node, workload } = hold;
  node.holds = seated ? [...node.holds, hold] : node.holds.filter((other) => other !== hold);
  countExclusive(cluster, workload, node, seated ? 1 : -1);
  charge(cluster, node, hold.charged, seated ? 1 : -1);
}
