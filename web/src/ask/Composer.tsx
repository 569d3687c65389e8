import { ArrowUp, Square } from "lucide-react";
import { type KeyboardEvent, type ReactNode, useState } from "react";

import { useAction } from "../api/queries";
import { t } from "../i18n";
import { useMedia } from "../lib/hooks";
import { newRequestId } from "../lib/requestId";
import { useMe } from "../shell/session";
import { IconButton } from "../ui/Button";
import { ProblemNotice } from "../ui/Notice";

// Safari ends a composition before it reports the key that ended it, which only this code gives away.
const IME_KEY_CODE = 229;

/** Unsent questions, kept while one looks at another page. In memory only. */
const drafts = new Map<string, string>();

interface Props {
  draftKey: string;
  placeholder: string;
  isBlocked: boolean;
  send: (body: { question: string; request_id: string }) => Promise<unknown>;
  onStop?: () => void;
  children: ReactNode;
}

export function Composer({ draftKey, placeholder, isBlocked, send, onStop, children }: Props) {
  const key = `${useMe().id}/${draftKey}`;
  // The id lasts as long as the text, so that sending again after a lost reply cannot ask twice.
  const [draft, setDraft] = useState(() => ({ question: drafts.get(key) ?? "", request_id: newRequestId() }));
  const isTouch = useMedia("(pointer: coarse)");
  const type = (question: string) => {
    drafts.set(key, question);
    setDraft({ question, request_id: newRequestId() });
  };
  const sending = useAction(
    async (sent: typeof draft) => {
      await send({ ...sent, question: sent.question.trim() });
      const typed = drafts.get(key) ?? "";
      type(typed.startsWith(sent.question) ? typed.slice(sent.question.length) : typed);
    },
    { inline: true, refreshes: false },
  );
  const hasText = draft.question.trim() !== "";
  const submit = () => {
    if (hasText && !isBlocked && !sending.isPending) sending.mutate(draft);
  };
  const pressed = (event: KeyboardEvent) => {
    // eslint-disable-next-line @typescript-eslint/no-deprecated
    if (event.nativeEvent.isComposing || event.keyCode === IME_KEY_CODE) return;
    if (event.key !== "Enter" || event.shiftKey) return;
    event.preventDefault();
    submit();
  };

  return (
    <>
      {sending.error && <ProblemNotice problem={sending.error} />}
      <div className="composer">
        <div className="composer-text" data-text={draft.question}>
          <textarea
            rows={1}
            aria-label={t.ask.question}
            placeholder={placeholder}
            enterKeyHint="send"
            autoFocus={!isTouch}
            value={draft.question}
            onChange={(event) => type(event.target.value)}
            onKeyDown={pressed}
          />
        </div>
        <div className="composer-bar">
          <div className="composer-choices">{children}</div>
          {onStop && (
            <IconButton
              look={hasText ? "plain" : "primary"}
              icon={Square}
              label={t.ask.stop}
              onClick={onStop}
            />
          )}
          {(hasText || !onStop) && (
            <IconButton
              look="primary"
              icon={ArrowUp}
              label={t.ask.send}
              busy={sending.isPending}
              disabled={!hasText || isBlocked}
              onClick={submit}
            />
          )}
        </div>
      </div>
    </>
  );
}
