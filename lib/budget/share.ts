import type { Clock } from '../dynamo/clock';
import { BACKDATE_MS, type Lane } from './ledger';
import { Pace } from './pace';

/** Reserved time is void this long after it has passed, so idle time never turns into a burst. */
const EXPIRY_MS = 300;
/** No request should cost more of its budget than this, in seconds. With the expiry, it is 4.5% of 10 s. */
export const REQUEST_SECONDS = 0.15;
const MAX_IN_FLIGHT = 64;

/** What a worker's shares have in common. */
export interface Spender {
  clock: Clock;
  /** Aborts at `deadline` at the latest. */
  signal: AbortSignal;
  deadline: number;
  /** How many workers may be drawing on the budget. */
  workers(): number;
  /** False while the lock's last confirmation is too old. */
  maySend(): boolean;
}

export interface Charge {
  /** Asked as late as possible, so that it reflects what earlier requests turned out to cost. */
  estimate(): number;
  /** A resend goes first, since the checkpoint cannot pass it. */
  resend?: boolean;
  /** Nothing else joins the queue until it is answered, so there is no point in waiting for more. */
  alone?: boolean;
}

interface Waiter extends Charge {
  units?: number;
  resolve(paid: number): void;
  reject(error: unknown): void;
}

/** One worker's draw on one budget: requests queue here, and leave when time in the ledger has been paid for them. */
export class Share {
  /** Whether the request at the head of the queue is waiting for the budget. */
  starved = false;
  private readonly queue: Waiter[] = [];
  private readonly pace: Pace;
  private pumping = false;
  private inFlight = 0;
  private onAnswer?: () => void;
  /** What is left of the slot in hand, and the budget at which it was reserved. */
  private slot = { from: 0, to: 0, msPerUnit: 0 };
  /** Units paid for and not used or, below zero, used and not yet paid for. */
  private balance = 0;
  private last = { count: 0, at: 0, quantumMs: 0, spentMs: 0, slack: false };

  constructor(
    private readonly lane: Lane,
    private readonly spender: Spender,
    /** Units a second for the whole run. It may change. */
    readonly budget: () => number,
  ) {
    this.pace = new Pace(spender.clock, budget);
  }

  /** Resolves with the units paid when the request must be sent, at once. Each call needs one `settle`. */
  pay(charge: Charge): Promise<number> {
    return new Promise((resolve, reject) => {
      const unreserved = charge.resend ? this.queue.findIndex((other) => other.units === undefined) : -1;
      this.queue.splice(unreserved < 0 ? this.queue.length : unreserved, 0, { ...charge, resolve, reject });
      if (!this.pumping) void this.pump();
    });
  }

  settle(paid: number, used: number, throttled: boolean): void {
    this.inFlight--;
    this.onAnswer?.();
    this.credit(paid - used, paid);
    this.pace.answered(paid, used, throttled, this.budget() / this.spender.workers());
  }

  /** Leaves no debt behind. */
  async close(): Promise<void> {
    if (this.balance < 0) await this.lane.reserve((-1000 * this.balance) / this.budget(), Number.MAX_SAFE_INTEGER);
    this.balance = 0;
  }

  private credit(units: number, atLeast: number): void {
    const most = Math.max(atLeast, (0.25 * this.budget()) / this.spender.workers());
    this.balance = Math.min(this.balance + units, Math.max(most, this.balance));
  }

  private async pump(): Promise<void> {
    this.pumping = true;
    try {
      // Requests made in one go are reserved for in one go.
      await Promise.resolve();
      while (this.queue[0]) {
        const wait = this.release(this.queue[0]);
        if (wait) await wait;
      }
    } catch (error) {
      for (const waiter of this.queue.splice(0)) waiter.reject(error);
    }
    this.pumping = false;
  }

  /** Lets `next` go, or returns what it has to wait for first. */
  private release(next: Waiter): Promise<void> | undefined {
    const { clock, signal } = this.spender;
    signal.throwIfAborted();
    this.starved = false;
    if (!this.spender.maySend()) return clock.sleep(50, signal);
    if (this.inFlight >= MAX_IN_FLIGHT) return new Promise((resolve) => (this.onAnswer = resolve));
    const heldMs = this.pace.delayMs();
    if (heldMs > 0) return clock.sleep(heldMs, signal);

    const { slot } = this;
    const now = clock.now();
    const units = (next.units ??= next.estimate());
    const ms = units * slot.msPerUnit;
    slot.from = Math.max(slot.from, now - EXPIRY_MS);
    const deepInDebt = -this.balance * slot.msPerUnit > 50;
    if (slot.from + ms > slot.to + 0.01 || deepInDebt) return this.reserve(next);
    if (slot.from > now + 1) {
      this.starved = true;
      return clock.sleep(slot.from - now, signal);
    }
    slot.from += ms;
    this.last.spentMs += ms;
    this.inFlight++;
    this.pace.sent(units);
    this.queue.shift();
    next.resolve(units);
    return undefined;
  }

  private async reserve(next: Waiter): Promise<void> {
    const { clock, signal, deadline } = this.spender;
    const { last, slot } = this;
    const workers = this.spender.workers();
    if (slot.to > slot.from) this.credit((slot.to - slot.from) / slot.msPerUnit, next.units! - this.balance);
    slot.to = slot.from;
    // However many workers there are, together they write to the lane about 200 times a second at most.
    const restMs = last.at + 5 * workers - clock.now();
    if (restMs > 1 && last.count > 8 && !next.alone) return clock.sleep(restMs, signal);

    // A second of this worker's share, or more while the others leave the lane free.
    const fairMs = Math.max(10, 1000 / workers);
    const quantumMs = Math.min(1000, Math.max(fairMs, last.quantumMs * (last.slack ? 2 : 0.5)));
    const msPerUnit = 1000 / this.budget();
    const most = Math.min(Math.min(quantumMs, (deadline - clock.now()) / 2) / msPerUnit, this.pace.available());
    let demand = 0;
    let beforeLast = 0;
    for (const waiter of this.queue) {
      if (demand > 0 && demand >= most) break;
      beforeLast = demand;
      demand += waiter.units ??= waiter.estimate();
    }
    // While the budget does not bind, a little spare time saves a ledger write for each request.
    const spareMs = last.slack ? Math.min(BACKDATE_MS / workers, 2 * last.spentMs) : 0;
    const slotMs = Math.max(demand * msPerUnit, spareMs);
    const settled = Math.min(this.balance, slotMs / msPerUnit);
    const dueMs = slotMs - settled * msPerUnit;

    // A slot after the deadline would be lost, and continuations would queue behind such slots for ever.
    const start = dueMs > 0 ? await this.lane.reserve(dueMs, deadline - beforeLast * msPerUnit) : clock.now();
    if (start === undefined) {
      this.starved = true;
      return clock.sleep(Math.max(1, deadline - clock.now()), signal);
    }
    this.balance -= settled;
    const now = clock.now();
    const from = Math.max(start - Math.min(0, settled) * msPerUnit, now - BACKDATE_MS);
    this.slot = { from, to: from + slotMs, msPerUnit };
    this.last = { count: last.count + 1, at: now, quantumMs, spentMs: 0, slack: start < now };
  }
}
