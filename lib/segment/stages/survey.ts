import { writeCost } from '../../budget/write-cost';
import { keyOf, keyText } from '../../item/keys';
import { itemSize } from '../../item/size';
import { attribute, type WireItem } from '../../item/wire';
import { surveyedLine } from '../key-lines';
import { runLoop } from '../loop';
import { segmentPages } from '../pages';
import type { Tables } from '../tables';
import type { Turn } from '../turn';

/** Notes the key of each item in one segment of the target that a prune may delete. */
export function survey(turn: Turn, { target }: Tables): Promise<boolean> {
  const { prune } = turn.run.job;
  const { schema } = turn.run.target;
  const where = typeof prune === 'object' ? prune.where : undefined;
  return runLoop<WireItem>(turn, {
    pages: (wanted) => segmentPages(turn, target, wanted),
    transform: async (items) => items.map(() => ({ outputs: [] })),
    write: async () => undefined,
    counted({ item }) {
      if (where && !attribute(item, where.attribute)?.S?.startsWith(where.beginsWith)) return;
      turn.tally.surveyed++;
      const cost = writeCost(item, itemSize(item), schema);
      turn.checkpointer.addKeyLine(surveyedLine(keyText(item, schema.keys), [keyOf(item, schema.keys), cost]));
    },
  });
}
