import type { Clock } from '../dynamo/clock';
import { Recent } from './recent';

const SLOWEST = 0.1;

/**
 * Holds one worker below its share while DynamoDB throttles it: a hot partition, a small index, a busy table.
 * The pace drops to what got through, then climbs until it no longer binds.
 */
export class Pace {
  /** Units a second. */
  private rate = Infinity;
  private tokens = 0;
  private at = 0;
  private droppedAt = -Infinity;
  private readonly accepted: Recent;

  constructor(
    private readonly clock: Clock,
    private readonly budget: () => number,
  ) {
    this.accepted = new Recent(clock, 1500);
  }

  /** The units that may go now. One request may overdraw them. */
  available(): number {
    if (this.rate === Infinity) return Infinity;
    const now = this.clock.now();
    const seconds = (now - this.at) / 1000;
    this.at = now;
    this.tokens = Math.min(this.rate, this.tokens + this.rate * seconds);
    this.rate *= (now - this.droppedAt > 4000 ? 1.5 : 1.12) ** seconds;
    if (this.rate > 2 * this.budget()) this.rate = Infinity;
    return this.tokens;
  }

  delayMs(): number {
    const tokens = this.available();
    return tokens >= 0 ? 0 : Math.min(1000, 1 - (1000 * tokens) / this.rate);
  }

  sent(units: number): void {
    if (this.rate < Infinity) this.tokens -= units;
  }

  answered(paid: number, used: number, throttled: boolean, share: number): void {
    this.accepted.add(used);
    this.sent(used - paid);
    const now = this.clock.now();
    // One burst brings many refusals, which are one signal.
    if (!throttled || now - this.droppedAt < 1000) return;
    const before = this.rate === Infinity ? share : this.rate;
    this.rate = Math.max(SLOWEST, 0.95 * Math.min(this.rate, Math.max(this.accepted.perSecond(), before / 2)));
    this.tokens = Math.min(this.tokens, 0);
    this.at = this.droppedAt = now;
  }
}
