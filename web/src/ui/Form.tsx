import { Switch } from "radix-ui";
import { type ComponentProps, type ReactNode, useId } from "react";

import { useAction } from "../api/queries";
import { t } from "../i18n";
import { Button } from "./Button";
import { ProblemNotice } from "./Notice";

export interface Values {
  text: (name: string) => string;
  all: (name: string) => string[];
}

export interface FormProps {
  submit: string;
  action: (values: Values) => Promise<unknown>;
  children?: ReactNode;
  danger?: boolean;
  /** Whether what is on screen is fetched again afterwards. */
  refreshes?: boolean;
  onCancel?: () => void;
  cancel?: string;
  disabled?: boolean;
}

/** A failure is shown in place, and what was typed stays. */
export function Form({ submit, action, children, danger, refreshes, onCancel, cancel, disabled }: FormProps) {
  const sending = useAction(action, { inline: true, refreshes });
  return (
    <form
      className="form"
      onSubmit={(event) => {
        event.preventDefault();
        event.stopPropagation();
        const data = new FormData(event.currentTarget);
        const all = (name: string) => data.getAll(name).filter((value) => typeof value === "string");
        sending.mutate({ all, text: (name) => all(name)[0] ?? "" });
      }}
    >
      {children}
      {sending.error && <ProblemNotice problem={sending.error} />}
      <div className="form-actions">
        {onCancel && <Button onClick={onCancel}>{cancel ?? t.common.cancel}</Button>}
        <Button
          type="submit"
          look={danger ? "danger" : "primary"}
          busy={sending.isPending}
          disabled={disabled}
        >
          {submit}
        </Button>
      </div>
    </form>
  );
}

interface Labelled {
  label: string;
  hint?: string;
}

function Frame(
  props: Labelled & { children: (ids: { id: string; "aria-describedby"?: string }) => ReactNode },
) {
  const id = useId();
  return (
    <div className="field">
      <label htmlFor={id}>{props.label}</label>
      {props.children({ id, "aria-describedby": props.hint && `${id}-hint` })}
      {props.hint && <small id={`${id}-hint`}>{props.hint}</small>}
    </div>
  );
}

export function Field({ label, hint, ...rest }: Labelled & ComponentProps<"input">) {
  return <Frame {...{ label, hint }}>{(ids) => <input autoComplete="off" {...ids} {...rest} />}</Frame>;
}

export function TextField({ label, hint, ...rest }: Labelled & ComponentProps<"textarea">) {
  return <Frame {...{ label, hint }}>{(ids) => <textarea rows={3} {...ids} {...rest} />}</Frame>;
}

export function SelectField({ label, hint, ...rest }: Labelled & ComponentProps<"select">) {
  return <Frame {...{ label, hint }}>{(ids) => <select {...ids} {...rest} />}</Frame>;
}

export function Options({ labels }: { labels: Record<string, string> }) {
  return Object.entries(labels).map(([value, label]) => (
    <option key={value} value={value}>
      {label}
    </option>
  ));
}

export function Checkbox({ label, hint, ...rest }: Labelled & ComponentProps<"input">) {
  return (
    <label className="checkbox">
      <input type="checkbox" {...rest} />
      <span>
        {label}
        {hint && <small>{hint}</small>}
      </span>
    </label>
  );
}

export function Toggle({
  label,
  hint,
  on,
  change,
}: Labelled & { on: boolean; change: (on: boolean) => Promise<unknown> }) {
  const id = useId();
  const changing = useAction(change);
  return (
    <div className="item">
      <div className="grow">
        <label htmlFor={id}>{label}</label>
        <small id={`${id}-hint`}>{hint}</small>
      </div>
      <Switch.Root
        id={id}
        aria-describedby={`${id}-hint`}
        className="switch"
        checked={on}
        onCheckedChange={changing.mutate}
      >
        <Switch.Thumb />
      </Switch.Root>
    </div>
  );
}
