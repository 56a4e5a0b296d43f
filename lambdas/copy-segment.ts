import { lambdaHandler } from '../lib/lambda/handler';
import { copySegment } from '../lib/segment/worker';

export const handler = lambdaHandler(__dirname, copySegment);
