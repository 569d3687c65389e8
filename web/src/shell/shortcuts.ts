import { useEffect } from "react";
import { useNavigate } from "react-router";

const MODIFIER = /Mac|iPhone|iPad/.test(navigator.userAgent) ? "⌘" : "Ctrl+";
export const SHORTCUTS = { search: `${MODIFIER}K`, ask: `${MODIFIER}I` };

export function useShortcuts(workspaceId?: string) {
  const navigate = useNavigate();
  useEffect(() => {
    if (!workspaceId) return;
    const pressed = (event: KeyboardEvent) => {
      if (!(event.ctrlKey || event.metaKey) || event.altKey || event.shiftKey) return;
      const page = { k: "/search", i: "" }[event.key];
      if (page === undefined || document.querySelector("[role=dialog]")) return;
      event.preventDefault();
      void navigate(`/w/${workspaceId}${page}`);
      document.querySelector<HTMLElement>("main :is(textarea, [type=search])")?.focus();
    };
    addEventListener("keydown", pressed);
    return () => removeEventListener("keydown", pressed);
  }, [workspaceId, navigate]);
}
