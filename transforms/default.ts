// Copies every item exactly as it was read.
export { passThrough as transformItem } from 'cdk-table-copy/transform';
