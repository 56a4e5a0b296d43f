export const transformItem = (item) => ({ ...item, status: 'COPIED' });
