import type { ReactNode } from "react";

/** Names with their values. One that has no value is left out. */
export function FactCard({ facts }: { facts: readonly (readonly [string, ReactNode])[] }) {
  return (
    <dl className="card facts">
      {facts.map(
        ([name, value]) =>
          value && (
            <div key={name}>
              <dt>{name}</dt>
              <dd>{value}</dd>
            </div>
          ),
      )}
    </dl>
  );
}
