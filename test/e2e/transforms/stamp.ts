export const transformItem = (item) => ({ ...item, stamped: true });
