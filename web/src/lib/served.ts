const meta = document.querySelector<HTMLMetaElement>("meta[name=quoth]");

/** What the server wrote into the page. */
export const served = {
  prefix: new URL(document.baseURI).pathname.replace(/\/$/, ""),
  nonce: meta?.nonce ?? "",
  hasCookie: meta?.content === "cookie",
};
