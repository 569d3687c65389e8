import { useState } from "react";

/** Preferences only, never text. A browser may refuse storage, and then they last for the visit. */
export function recall<T>(key: string, otherwise: T): T {
  try {
    return (JSON.parse(localStorage.getItem(`quoth.${key}`) ?? "null") as T | null) ?? otherwise;
  } catch {
    return otherwise;
  }
}

export function remember(key: string, value: unknown) {
  try {
    localStorage.setItem(`quoth.${key}`, JSON.stringify(value));
  } catch {
    // See above.
  }
}

export function useRemembered<T>(key: string, otherwise: T) {
  const [value, setValue] = useState(() => recall(key, otherwise));
  const set = (next: T) => {
    setValue(next);
    remember(key, next);
  };
  return [value, set] as const;
}
