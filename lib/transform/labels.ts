const MAX_LABELS = 100;
const LABEL = /^-?[\p{L}\p{N}][\p{L}\p{N} _.:/-]{0,63}$/u;

/**
 * Bounds the error codes or the metric names of a transform, since they reach the report. One that is long, has odd
 * characters (an email address does) or comes after the first hundred is counted as `Other`.
 */
export function createLabels(): (name: string) => string {
  const known = new Set<string>();
  return (name) => {
    if (known.has(name)) return name;
    if (known.size === MAX_LABELS || !LABEL.test(name)) return 'Other';
    known.add(name);
    return name;
  };
}
