/** How many of a list, which is in the order of position, come before its newest `limit`. An entry is never split. */
export function countOlder(list: { position: number }[], limit: number): number {
  let older = Math.max(0, list.length - limit);
  while (older > 0 && list[older - 1]?.position === list[older]?.position) older--;
  return older;
}
