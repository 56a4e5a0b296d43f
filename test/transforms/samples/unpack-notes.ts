import { promisify } from 'node:util';
import { gunzip } from 'node:zlib';
import type { Transform } from 'cdk-table-copy/transform';

export const transformItem: Transform = async (item) => {
  if (item.deleted) return [];
  if (!item.packedNotes) return item;
  const notes = await promisify(gunzip)(item.packedNotes);
  return { ...item, notes: notes.toString(), packedNotes: undefined };
};
