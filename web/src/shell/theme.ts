import { useMedia } from "../lib/hooks";
import { recall, remember } from "../lib/remember";
import { createStore } from "../lib/store";

export type Theme = "system" | "light" | "dark";

export const theme = createStore(recall<Theme>("theme", "system"));

export function applyTheme(next = theme.get()) {
  theme.set(next);
  remember("theme", next);
  document.documentElement.dataset.theme = next;
}

export function useIsDark() {
  const [chosen, isSystemDark] = [theme.useValue(), useMedia("(prefers-color-scheme: dark)")];
  return chosen === "system" ? isSystemDark : chosen === "dark";
}
