import { seededRandom } from '../support/seeded-random';

/** Random choices, the same for the same seed. */
export function dice(seed: number) {
  const random = seededRandom(seed);
  const between = (least: number, most: number) => least + Math.floor(random() * (most - least + 1));
  return {
    between,
    chance: (probability: number) => random() < probability,
    oneOf: <T>(...choices: T[]) => choices[between(0, choices.length - 1)],
  };
}

export type Dice = ReturnType<typeof dice>;
