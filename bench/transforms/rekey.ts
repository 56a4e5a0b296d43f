export const transformItem = (item) => ({ ...item, pk: `V2#${item.pk}` });
