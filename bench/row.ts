/** One line of the printed table. A figure without a target is there for information. */
export interface Figure {
  measure: string;
  value: string;
  target?: string;
  pass?: boolean;
}

export interface Row {
  name: string;
  /** It mostly waits for its budget, so it can run beside others like it. */
  paced?: boolean;
  /** `scale` multiplies table sizes; the targets are meant for 1. */
  run(scale: number): Promise<Figure[]>;
}

/** Three significant digits, and whole numbers in full. */
export const show = (number: number) =>
  number.toLocaleString('en-US', number >= 100 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 3 });

function judged(
  measure: string,
  value: number,
  unit: string,
  detail: string | undefined,
  target: string,
  pass: boolean,
) {
  return { measure, value: `${show(value)}${unit}${detail ? ` (${detail})` : ''}`, target, pass };
}

export const atMost = (measure: string, value: number, limit: number, unit = '', detail?: string): Figure =>
  judged(measure, value, unit, detail, `≤ ${show(limit)}${unit}`, value <= limit);

export const atLeast = (measure: string, value: number, limit: number, unit = '', detail?: string): Figure =>
  judged(measure, value, unit, detail, `≥ ${show(limit)}${unit}`, value >= limit);
