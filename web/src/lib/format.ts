import { language, t } from "../i18n";

const locale = language === "en" && navigator.language.startsWith("en-") ? navigator.language : language;
const numbers = new Intl.NumberFormat(locale, { maximumFractionDigits: 1 });
const compacts = new Intl.NumberFormat(locale, { notation: "compact", maximumFractionDigits: 1 });
const amounts = new Intl.NumberFormat(locale, {
  maximumFractionDigits: 2,
  maximumSignificantDigits: 3,
  roundingPriority: "morePrecision",
});
const dates = new Intl.DateTimeFormat(locale, { dateStyle: "medium" });
const moments = new Intl.DateTimeFormat(locale, { dateStyle: "medium", timeStyle: "short" });
const utcDays = new Intl.DateTimeFormat(locale, { month: "short", day: "numeric", timeZone: "UTC" });
const relative = new Intl.RelativeTimeFormat(locale, { numeric: "auto" });

export const number = (value: number) => numbers.format(value);
export const compact = (value: number) => compacts.format(value);
export const credits = (value: string | number) => amounts.format(value as Intl.StringNumericLiteral);
export const creditWorth = (currency: string) =>
  t.spending.worth(
    new Intl.NumberFormat(locale, {
      style: "currency",
      currency,
      currencyDisplay: "name",
      maximumFractionDigits: 0,
    }).format(1),
  );
export const date = (iso: string) => dates.format(new Date(iso));
export const moment = (iso: string) => moments.format(new Date(iso));
export const utcDay = (day: string) => utcDays.format(new Date(day));

export function ago(iso: string) {
  const minutes = Math.floor((Date.now() - Date.parse(iso)) / 60_000);
  if (minutes < 1) return t.common.justNow;
  if (minutes < 60) return relative.format(-minutes, "minute");
  if (minutes < 24 * 60) return relative.format(-Math.floor(minutes / 60), "hour");
  return minutes < 7 * 24 * 60 ? relative.format(-Math.floor(minutes / 24 / 60), "day") : date(iso);
}

export function bytes(size: number) {
  if (size < 1000) return `${size} B`;
  return size < 1e6 ? `${number(size / 1e3)} kB` : `${number(size / 1e6)} MB`;
}

/** A path to show, with a mark for each character that would reverse it or break its line. */
export const shownPath = (path: string) => path.replace(/[\p{Cc}\u2028-\u202e\u2066-\u2069]/gu, "\ufffd");
export const fileName = (path: string) => shownPath(path.slice(path.lastIndexOf("/") + 1));
export const shortRevision = (revision: string) => revision.slice(0, 8);
export const dotted = (...parts: (string | false | null | undefined)[]) => parts.filter(Boolean).join(" · ");
