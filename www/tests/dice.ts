// Seeded choices for the tests that act at random.

import { createHash } from "node:crypto";

/** The seeds that run by default. `SEEDS=20` looks further. */
export const seeds = (usual: number): number[] => Array.from({ length: Number(process.env.SEEDS ?? usual) }, (_, seed) => seed);

/** Gives a function that draws a whole number below its argument. */
export function dice(seed: number): (end: number) => number {
  let draws = 0;
  return (end) => createHash("sha256").update(`${seed} ${draws++}`).digest().readUInt32BE() % end;
}
