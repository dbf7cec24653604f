// The version is pinned: 1.6, which brings its own types, crashes Node 20.
declare module 'fs-native-extensions' {
  export function tryLock(fd: number): boolean;
}
