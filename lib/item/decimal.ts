import Big from 'decimal.js';
import { plainNumber } from './number';

/** Anything that holds a number exactly. A `number` stands for the digits that it prints as. */
export type Numeric = Decimal | number | bigint | string;

/** Each transform's bundle has its own copy of this class, so `instanceof` can't recognise it. */
const DIGITS: unique symbol = Symbol.for('cdk-table-copy.decimal');
/** Sums and products of numbers in DynamoDB's range stay far below this many digits. */
const PRECISION = 1000;
const Wide = Big.clone({ precision: PRECISION });

/** An exact decimal number. Its methods are exact or throw, and operators such as `+` and `<` throw. */
export class Decimal {
  readonly [DIGITS]: string;
  /** An own function also makes `structuredClone` throw, which would otherwise turn the number into an empty map. */
  readonly valueOf: () => never = refuseToRound;

  constructor(value: Numeric) {
    if (typeof value === 'number' && Math.abs(value) > Number.MAX_SAFE_INTEGER) {
      throw new RangeError('A number beyond 2^53 has lost digits already; give a bigint or a string.');
    }
    this[DIGITS] = plainNumber(String(value));
  }

  plus(other: Numeric): Decimal {
    return sum(wide(this), wide(other));
  }

  minus(other: Numeric): Decimal {
    return sum(wide(this), wide(other).negated());
  }

  times(other: Numeric): Decimal {
    const [a, b] = [wide(this), wide(other)];
    return exact(a.times(b), a.precision() + b.precision());
  }

  /** Throws if the quotient does not end, unless `places` says where to round it, halves away from zero. */
  dividedBy(other: Numeric, places?: number): Decimal {
    const divisor = wide(other);
    if (divisor.isZero()) throw new RangeError('Division by zero.');
    const quotient = wide(this).dividedBy(divisor);
    if (places !== undefined) return new Decimal(quotient.toDecimalPlaces(places).toString());
    if (quotient.precision() + divisor.precision() > PRECISION || !quotient.times(divisor).equals(wide(this))) {
      throw new RangeError('The quotient is not exact; give dividedBy the decimal places to round to.');
    }
    return new Decimal(quotient.toString());
  }

  /** Rounds to so many decimal places, halves away from zero. */
  round(places = 0): Decimal {
    return new Decimal(wide(this).toDecimalPlaces(places).toString());
  }

  /** -1, 0 or 1 as this is below, at or above `other`. */
  compare(other: Numeric): number {
    return wide(this).comparedTo(wide(other));
  }

  /** Throws unless a `number` holds it exactly. */
  toNumber(): number {
    const value = toNumeric(this[DIGITS]);
    return typeof value === 'number' ? value : refuseToRound();
  }

  toString(): string {
    return this[DIGITS];
  }

  /** Throws as a `bigint` does, since JSON would bring it back rounded or as a string. */
  toJSON(): never {
    return refuseToRound();
  }
}

/**
 * Starts exact arithmetic on any number of an item.
 *
 * @example
 * const total = decimal(item.price).times(item.quantity).round(2);
 */
export function decimal(value: Numeric): Decimal {
  return new Decimal(value);
}

export function isDecimal(value: unknown): value is Decimal {
  return typeof value === 'object' && value !== null && DIGITS in value;
}

export function isNumeric(value: unknown): value is number | bigint | Decimal {
  return typeof value === 'number' || typeof value === 'bigint' || isDecimal(value);
}

/** A `number` if that gives the same digits back, else a `bigint` for a whole number, else a `Decimal`. */
export function toNumeric(text: string): number | bigint | Decimal {
  const value = Number(text);
  const safe = Math.abs(value) <= Number.MAX_SAFE_INTEGER;
  // A double keeps any 15 digits.
  if (safe && text.length <= 15 && value !== 0) return value;
  const plain = plainNumber(text);
  if (safe && plainNumber(String(value)) === plain) return value + 0;
  return plain.includes('.') ? new Decimal(plain) : BigInt(plain);
}

function wide(value: Numeric): Big {
  return new Wide(new Decimal(value).toString());
}

function sum(a: Big, b: Big): Decimal {
  return exact(a.plus(b), Math.max(a.e, b.e) + 2 + Math.max(a.decimalPlaces(), b.decimalPlaces()));
}

function exact(result: Big, digitsNeeded: number): Decimal {
  if (digitsNeeded > PRECISION) throw new RangeError(`The result needs more than ${PRECISION} digits; round first.`);
  return new Decimal(result.toString());
}

function refuseToRound(): never {
  throw new TypeError(
    'This number has more digits than a JavaScript number holds; use plus, minus, times, dividedBy, compare or toString.',
  );
}
