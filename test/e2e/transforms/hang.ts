export function transformItem(item, { args }) {
  if (item.n !== 20) return item;
  while (args.loop);
  return new Promise(() => {});
}
