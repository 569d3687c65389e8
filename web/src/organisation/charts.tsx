import { useState } from "react";

import { t } from "../i18n";
import { utcDay } from "../lib/format";

type Format = (value: number) => string;
type Datum = [label: string, value: number];

const MAX_BARS = 8;

export function Figures({ figures }: { figures: [label: string, value: string][] }) {
  return (
    <dl className="card figures">
      {figures.map(([label, value]) => (
        <div key={label}>
          <dt>{label}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}

export function Bars({ title, bars, format }: { title: string; bars: Datum[]; format: Format }) {
  const sorted = bars.toSorted((a, b) => b[1] - a[1]);
  const rest = sorted.splice(MAX_BARS).reduce((sum, [, value]) => sum + value, 0);
  const shown: Datum[] = rest ? [...sorted, [t.organisation.others, rest]] : sorted;
  const most = Math.max(...shown.map(([, value]) => value)) || 1;
  return (
    <div className="card chart">
      <h3>{title}</h3>
      {shown.map(([label, value], index) => (
        <div key={index} className="bar">
          <span className="grow clip" title={label}>
            {label}
          </span>
          {format(value)}
          <i style={{ width: `${(value / most) * 100}%` }} />
        </div>
      ))}
      {shown.length === 0 && <small>{t.common.none}</small>}
    </div>
  );
}

export function Columns({ title, days, format }: { title: string; days: Datum[]; format: Format }) {
  const [pointed, setPointed] = useState<Datum>();
  const most = Math.max(...days.map(([, value]) => value));
  const describe = ([day, value]: Datum) => `${utcDay(day)}: ${format(value)}`;
  const spoken = days.filter(([, value]) => value > 0).map(describe);
  return (
    <div className="card chart">
      <div className="row">
        <h3 className="grow">{title}</h3>
        <small>{pointed ? describe(pointed) : t.organisation.peak(format(most))}</small>
      </div>
      <div
        className="columns"
        role="img"
        aria-label={spoken.join("; ") || t.common.none}
        onPointerLeave={() => setPointed(undefined)}
      >
        {days.map((datum) => (
          <div key={datum[0]} onPointerEnter={() => setPointed(datum)}>
            {datum[1] > 0 && <i style={{ height: `${(datum[1] / most) * 100}%` }} />}
          </div>
        ))}
      </div>
      <div className="axis" aria-hidden>
        {[days[0], days[days.length >> 1], days.at(-1)].map(
          (datum) => datum && <small key={datum[0]}>{utcDay(datum[0])}</small>,
        )}
      </div>
    </div>
  );
}
