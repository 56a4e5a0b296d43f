import { lambdaHandler } from '../lib/lambda/handler';
import { plan } from '../lib/run/plan';

export const handler = lambdaHandler(__dirname, plan);
