import { type ReactNode, useState } from "react";

import { useAction } from "../api/queries";
import type { Schemas } from "../api/types";
import { bytes, dotted } from "../lib/format";
import { Button } from "../ui/Button";
import { Form, type Values } from "../ui/Form";
import { LongList } from "../ui/LongList";
import { Notice, ProblemNotice } from "../ui/Notice";
import { Item } from "../ui/Page";
import { words } from "./words";

type Preview = Schemas["ImportPreview"];

interface Props {
  preview: (values: Values) => Promise<Preview | Schemas["SitePreview"]>;
  save: (values: Values) => Promise<unknown>;
  submit: string;
  children: ReactNode;
}

/** A form that first shows what it would import. Going back keeps what was typed. */
export function Previewed({ preview, save, submit, children }: Props) {
  const [shown, setShown] = useState<{ values: Values; found: Preview }>();
  return (
    <>
      <div hidden={shown !== undefined}>
        <Form
          submit={words.preview}
          refreshes={false}
          action={async (values) => {
            const found = await preview(values);
            if ("repositories" in found) setShown({ values, found });
          }}
        >
          {children}
        </Form>
      </div>
      {shown && (
        <Found
          found={shown.found}
          submit={submit}
          save={() => save(shown.values)}
          onBack={() => setShown(undefined)}
        />
      )}
    </>
  );
}

function Found(props: { found: Preview; submit: string; save: () => Promise<unknown>; onBack: () => void }) {
  const { chosen, found, size_bytes, open_threads, sources_removed, repositories } = props.found;
  const saving = useAction(props.save, { inline: true });
  return (
    <div className="form">
      <p role="status">
        <strong>{words.chosen(chosen, found)}</strong>
        <br />
        {dotted(
          size_bytes !== null && words.about(bytes(size_bytes)),
          open_threads !== null && words.threads(open_threads),
        )}
      </p>
      {sources_removed > 0 && <Notice tone="warning">{words.erases(sources_removed)}</Notice>}
      {saving.error && <ProblemNotice problem={saving.error} />}
      <div className="form-actions">
        <Button autoFocus onClick={props.onBack}>
          {words.back}
        </Button>
        <Button
          look={sources_removed ? "danger" : "primary"}
          busy={saving.isPending}
          onClick={() => saving.mutate()}
        >
          {sources_removed ? words.eraseAndSave : props.submit}
        </Button>
      </div>
      {found > 0 && (
        <LongList
          items={repositories.toSorted((a, b) => Number(a.left_out !== null) - Number(b.left_out !== null))}
          show={({ name, size_bytes: size, left_out }) => (
            <Item key={name} title={name}>
              {left_out ? (
                <span className="badge">{words.leftOut[left_out]}</span>
              ) : (
                <small>{size !== null && bytes(size)}</small>
              )}
            </Item>
          )}
        >
          {found > repositories.length && (
            <p className="item muted">{words.unnamed(found - repositories.length)}</p>
          )}
        </LongList>
      )}
    </div>
  );
}
