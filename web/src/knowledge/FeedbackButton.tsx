import { MessageSquareWarning } from "lucide-react";
import { useState } from "react";

import { api } from "../api/client";
import { t } from "../i18n";
import { useWorkspace } from "../shell/session";
import { Button } from "../ui/Button";
import { Options, SelectField, TextField, type Values } from "../ui/Form";
import { FormModal } from "../ui/Modal";
import { toast } from "../ui/Toasts";
import { words } from "./words";

export function FeedbackButton({ reference }: { reference: string }) {
  const { workspace_id } = useWorkspace();
  const [isOpen, setOpen] = useState(false);
  const send = async ({ text }: Values) => {
    const category = text("category") as keyof typeof words.categories;
    await api("give_knowledge_feedback", {
      workspace_id,
      body: { reference, category, comment: text("comment") },
    });
    toast(words.sent);
  };
  return (
    <>
      <Button icon={MessageSquareWarning} onClick={() => setOpen(true)}>
        {words.feedback}
      </Button>
      {isOpen && (
        <FormModal
          title={words.feedback}
          description={words.disclosure}
          submit={t.feedback.send}
          refreshes={false}
          action={send}
          onClose={() => setOpen(false)}
        >
          <SelectField label={words.category} name="category">
            <Options labels={words.categories} />
          </SelectField>
          <TextField label={t.feedback.comment} name="comment" maxLength={2000} />
        </FormModal>
      )}
    </>
  );
}
