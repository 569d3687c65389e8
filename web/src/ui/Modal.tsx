import { X } from "lucide-react";
import { Dialog } from "radix-ui";
import { type ReactNode, useState } from "react";

import { t } from "../i18n";
import { CopyButton, IconButton } from "./Button";
import { Field, Form, type FormProps } from "./Form";

interface Props {
  title: string;
  description?: string;
  onClose: () => void;
  children?: ReactNode;
}

/** These are opened by state rather than by a trigger, so the library cannot know where focus came from. */
function useFocusReturn() {
  const [opener] = useState(() => {
    const active = document.activeElement;
    const menuButton = active?.closest("[role=menu]")?.getAttribute("aria-labelledby");
    return menuButton ? document.getElementById(menuButton) : active;
  });
  return (event: Event) => {
    event.preventDefault();
    if (opener instanceof HTMLElement) opener.focus({ preventScroll: true });
  };
}

export function Modal({ title, description, onClose, children }: Props) {
  return (
    <Dialog.Root open onOpenChange={onClose}>
      <Dialog.Portal>
        <Dialog.Overlay className="overlay">
          <Dialog.Content
            className="modal"
            onCloseAutoFocus={useFocusReturn()}
            {...(description ? {} : { "aria-describedby": undefined })}
          >
            <Dialog.Title>{title}</Dialog.Title>
            {description && <Dialog.Description className="muted">{description}</Dialog.Description>}
            {children}
            <div className="modal-close">
              <IconButton icon={X} label={t.common.close} onClick={onClose} />
            </div>
          </Dialog.Content>
        </Dialog.Overlay>
      </Dialog.Portal>
    </Dialog.Root>
  );
}

export function Sheet({ title, side, onClose, children }: Props & { side: "left" | "bottom" }) {
  return (
    <Dialog.Root open onOpenChange={onClose}>
      <Dialog.Portal>
        <Dialog.Overlay className="overlay" />
        <Dialog.Content
          className={`sheet ${side}`}
          aria-describedby={undefined}
          onCloseAutoFocus={useFocusReturn()}
        >
          <Dialog.Title className="unseen">{title}</Dialog.Title>
          {children}
        </Dialog.Content>
      </Dialog.Portal>
    </Dialog.Root>
  );
}

export function FormModal({ title, description, onClose, action, ...form }: Props & FormProps) {
  return (
    <Modal {...{ title, description, onClose }}>
      <Form {...form} onCancel={onClose} action={(values) => action(values).then(onClose)} />
    </Modal>
  );
}

export function NameModal(props: Props & { name?: string; save: (name: string) => Promise<unknown> }) {
  return (
    <FormModal
      title={props.title}
      onClose={props.onClose}
      submit={props.name === undefined ? t.common.create : t.common.save}
      action={({ text }) => props.save(text("name"))}
    >
      <Field label={t.common.name} name="name" defaultValue={props.name} required maxLength={100} />
    </FormModal>
  );
}

/** A link or token that the server shows only once. */
export function Secret({ label, value }: { label: string; value: string }) {
  return (
    <div className="row">
      <input
        className="grow mono"
        aria-label={label}
        readOnly
        value={value}
        autoFocus
        onFocus={(event) => event.target.select()}
      />
      <CopyButton text={() => value} />
    </div>
  );
}
