/** Keeps one tenant in twenty. */
export const transformItem = (item) => (Number(item.pk.split('#')[1]) % 20 === 0 ? item : []);
