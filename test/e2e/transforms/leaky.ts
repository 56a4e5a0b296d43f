/** Puts the item into every message that a transform can produce. */
export function transformItem(item, context) {
  const text = JSON.stringify(item);
  const error = Object.assign(new Error(`${text}\n    at ${text}`), { name: item.pk, code: item.pk });
  if (item.act === 'throw') throw error;
  if (item.act === 'throw text') throw text;
  if (item.act === 'reject') return Promise.reject(error);
  if (item.act === 'emit') return context.emitError({ code: 'OnPurpose', message: text, record: item });
  if (item.act === 'invalid') return { ...item, [item.pk]: new Date() };
  if (item.act === 'collide') return { ...item, pk: item.value };
  if (item.act === 'forget') void Promise.reject(error);
  if (item.act !== 'timer') return { ...item };
  return new Promise((resolve) =>
    setTimeout(() => {
      resolve(item);
      throw error;
    }),
  );
}

export async function checkSample(items, { args }) {
  if (args.sample === 'throw') throw new Error(JSON.stringify(items));
  if (args.sample !== 'forget') return;
  void Promise.reject(new Error(JSON.stringify(items)));
  await new Promise((resolve) => setTimeout(resolve));
}
