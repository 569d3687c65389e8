import { Fragment } from "react";

import { useHighlighted } from "../code/highlight";
import { printable } from "../code/languages";
import { Tokens } from "../code/Lines";
import { t } from "../i18n";
import { CopyButton } from "../ui/Button";

export function CodeBlock({ text, language }: { text: string; language: string }) {
  const shown = printable(text);
  const lines = useHighlighted(shown, language);
  return (
    <div className="code-block">
      <pre tabIndex={0} className={language ? undefined : "wrapped"}>
        <code>
          {lines?.map((line, index) => (
            <Fragment key={index}>
              {index > 0 && "\n"}
              <Tokens line={line} />
            </Fragment>
          )) ?? shown}
        </code>
      </pre>
      <CopyButton text={() => text} label={t.answer.copyCode} />
    </div>
  );
}
