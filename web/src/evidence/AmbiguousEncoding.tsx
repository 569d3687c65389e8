import { t } from "../i18n";
import { Notice } from "../ui/Notice";

interface Cited {
  path: string;
  guessed_encoding?: string | null;
}

/** A warning for each of these files whose encoding could only be guessed. */
export function AmbiguousEncoding({ cited }: { cited: Cited[] }) {
  const warnings = cited.flatMap(({ path, guessed_encoding }) =>
    guessed_encoding ? [t.encodings.warning(path, guessed_encoding)] : [],
  );
  return [...new Set(warnings)].map((warning) => (
    <Notice key={warning} tone="warning">
      {warning}
    </Notice>
  ));
}
