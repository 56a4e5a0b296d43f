export const transformItem = (item) =>
  Array.from({ length: 1000 }, (_, n) => ({ pk: item.pk, sk: `${item.sk}#${n}`, email: item.email, n }));
