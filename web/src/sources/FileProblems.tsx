import { useState } from "react";

import type { Schemas } from "../api/types";
import { language, lookUp, t } from "../i18n";
import { explain } from "../i18n/explain";
import { shownPath } from "../lib/format";
import { Button } from "../ui/Button";
import { Item, Section } from "../ui/Page";
import { uploads } from "./uploads";

const AT_FIRST = 8;
const AT_A_TIME = 200;
// Left out on purpose, so they come after the files that someone may want to mend.
const EXPECTED = ["excluded", "binary", "image", "symlink"];

export function reasonOf({ code, reason }: Omit<Schemas["FileNote"], "path">) {
  const known = lookUp(t.sources.skipReasons, code);
  return known ?? (language === "en" ? reason : `${lookUp(t.sources.unreadable, code) ?? ""} ${reason}`);
}

export function FileProblems({ source }: { source: Schemas["SourceDetail"] }) {
  const [shown, setShown] = useState(AT_FIRST);
  const refused = (uploads.useValue()[source.id]?.failures ?? []).map(({ path, error }) => {
    const { cause, detail, remedy } = explain(error);
    return { path, reason: [cause, detail, remedy].join(" "), label: t.sources.notUploaded };
  });
  const skipped = source.skipped.toSorted(
    (a, b) => Number(EXPECTED.includes(a.code)) - Number(EXPECTED.includes(b.code)),
  );
  const problems = [
    ...refused,
    ...source.ambiguous.map(({ path, guessed_encoding }) => ({
      path,
      reason: t.encodings.readAs(guessed_encoding),
      label: t.encodings.ambiguous,
    })),
    ...source.partly_read.map((note) => ({
      path: note.path,
      reason: note.reason,
      label: t.sources.partlyRead,
    })),
    ...skipped.map((note) => ({ path: note.path, reason: reasonOf(note), label: t.sources.skipped })),
  ];
  if (problems.length === 0) return null;
  return (
    <Section title={t.sources.problems(problems.length)}>
      <div className="card">
        {problems.slice(0, shown).map(({ path, reason, label }) => (
          <Item key={label + path} title={shownPath(path)} hint={reason}>
            <span className="badge">{label}</span>
          </Item>
        ))}
      </div>
      {problems.length > shown && (
        <div>
          <Button onClick={() => setShown(shown + AT_A_TIME)}>{t.common.showMore}</Button>
        </div>
      )}
    </Section>
  );
}
