export function Why(_: { cluster: string; name: string; at?: string; version?: number }) {
  return null;
}
