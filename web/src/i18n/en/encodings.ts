export const encodings = {
  label: "Encoding",
  automatic: "Detected for each file",
  hint: "For text files that are not Unicode, such as cp1252 or gb18030. Changing it reads them again.",
  ambiguous: "Ambiguous encoding",
  readAs: (guess: string) => `Read as ${guess}, which is a guess. Set the encoding in the source's settings.`,
  warning: (path: string, guess: string) =>
    `The encoding of ${path} is ambiguous. It was read as ${guess}, so signs and letters outside ASCII may be wrong. The source's encoding setting settles it.`,
};
