import { basename, join } from 'node:path';

/** The package's build output. This module runs from there once bundled, and from lib/bundle under Jest. */
export const DIST = basename(__dirname) === 'dist' ? __dirname : join(__dirname, '../../dist');
