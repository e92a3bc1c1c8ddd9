export const DAY_MS = 86_400_000;

export type Period = 'day' | 'month' | 'year';

/** The longest first, since its wait is the one that counts when several are used up. */
export const PERIODS = ['year', 'month', 'day'] as const;

export type Calendar = Record<Period, { name: string; endsAt: number }>;

export const startOfDay = (wallMs: number) => Math.floor(wallMs / DAY_MS) * DAY_MS;

/** The first start of a day that is not before this time. */
export const endOfDay = (time: number) => startOfDay(time + DAY_MS - 1);

export const dayName = (wallMs: number) => new Date(wallMs).toISOString().slice(0, 10);

export const isMonthName = (name: string) => name.length === 7;

/** The UTC day, month and year of a time, named like `2026-03-31`, `2026-03` and `2026`. */
export function calendarAt(wallMs: number): Calendar {
  const date = new Date(wallMs);
  const day = dayName(wallMs);
  return {
    day: { name: day, endsAt: startOfDay(wallMs) + DAY_MS },
    month: { name: day.slice(0, 7), endsAt: Date.UTC(date.getUTCFullYear(), date.getUTCMonth() + 1) },
    year: { name: day.slice(0, 4), endsAt: Date.UTC(date.getUTCFullYear() + 1, 0) },
  };
}

/** The names of the months of a year that come before one of them. */
export function monthsBefore(month: string): string[] {
  const length = Number(month.slice(5)) - 1;
  return Array.from({ length }, (_, index) => month.slice(0, 5) + String(index + 1).padStart(2, '0'));
}
