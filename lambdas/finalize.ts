import { lambdaHandler } from '../lib/lambda/handler';
import { finalize } from '../lib/run/finalize';

export const handler = lambdaHandler(__dirname, finalize);
