import type { ReactNode } from "react";

import { isRefusal } from "../api/client";
import { t } from "../i18n";
import { Button, Spinner } from "./Button";
import { ProblemNotice } from "./Notice";

export function Loading() {
  return (
    <div className="loading" role="status" aria-label={t.common.loading}>
      <Spinner />
    </div>
  );
}

interface Props<T> {
  query: { data: T | undefined; error: Error | null; refetch: () => unknown };
  children: (data: T) => ReactNode;
}

/** What was loaded stays through an outage, but goes as soon as the server refuses it. */
export function Loaded<T>({ query: { data, error, refetch }, children }: Props<T>) {
  if (error && (data === undefined || isRefusal(error))) {
    const retry = !isRefusal(error) && <Button onClick={() => refetch()}>{t.common.tryAgain}</Button>;
    return (
      <div className="failed">
        <ProblemNotice problem={error} action={retry} />
      </div>
    );
  }
  return data === undefined ? <Loading /> : children(data);
}
