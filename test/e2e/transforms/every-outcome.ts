export function transformItem(item) {
  if (item.n % 1000 === 7) throw new Error(`Cannot handle ${item.pk}.`);
  if (item.n % 1000 === 8) return { n: item.n };
  if (item.n % 10 > 2) return [];
  if (item.n % 10 === 1) return [item, { pk: `${item.pk}#extra`, of: item.n }];
  return { ...item, n: item.n + 0.5, note: undefined };
}
