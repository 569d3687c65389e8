import "@fontsource-variable/inter/wght.css";
import "@fontsource-variable/jetbrains-mono/wght.css";
import "./styles/index.css";

import { QueryClientProvider } from "@tanstack/react-query";
import { setNonce } from "get-nonce";
import { StrictMode } from "react";
import { createRoot } from "react-dom/client";
import { BrowserRouter } from "react-router";

import { queries } from "./api/queries";
import { language } from "./i18n";
import { served } from "./lib/served";
import { Pages } from "./shell/Pages";
import { applyTheme } from "./shell/theme";
import { Crash } from "./ui/Crash";
import { Toasts } from "./ui/Toasts";

// Dialogs add a style element to lock scrolling.
setNonce(served.nonce);
applyTheme();
document.documentElement.lang = language;

// A file that misses a drop zone would otherwise replace the page.
for (const name of ["dragover", "drop"] as const) {
  addEventListener(name, (event) => {
    if (event.dataTransfer?.types.includes("Files")) event.preventDefault();
  });
}

createRoot(document.getElementById("root") as HTMLElement).render(
  <StrictMode>
    <QueryClientProvider client={queries}>
      <BrowserRouter basename={served.prefix} useTransitions={false}>
        <Crash>
          <Pages />
        </Crash>
        <Toasts />
      </BrowserRouter>
    </QueryClientProvider>
  </StrictMode>,
);
