export async function copyText(text: string) {
  if (isSecureContext) return navigator.clipboard.writeText(text);
  // Plain HTTP, as on an office network, has no clipboard API.
  const fill = (event: ClipboardEvent) => {
    event.clipboardData?.setData("text/plain", text);
    event.preventDefault();
  };
  document.addEventListener("copy", fill, { once: true });
  // eslint-disable-next-line @typescript-eslint/no-deprecated
  if (!document.execCommand("copy")) throw new Error("The browser refused to copy.");
}

export function saveMarkdown(title: string, text: string) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([text], { type: "text/markdown" }));
  link.download = `${(title.match(/[\p{L}\p{N}]+/gu) ?? ["quoth"]).join("-").slice(0, 60)}.md`;
  link.click();
  URL.revokeObjectURL(link.href);
}
