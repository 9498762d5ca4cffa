/** A call that made an iterator. Made again, it makes another like it. */
export interface Making {
  readonly fn: object;
  readonly receiver: unknown;
  readonly values: readonly unknown[];
  readonly result: unknown;
}
