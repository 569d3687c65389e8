import { Check, Ellipsis, type LucideIcon } from "lucide-react";
import { DropdownMenu } from "radix-ui";
import type { ReactNode } from "react";

import { t } from "../i18n";
import { IconButton } from "./Button";

interface Props {
  trigger?: ReactNode;
  label?: string;
  children: ReactNode;
}

export function Menu({ trigger, label = t.common.more, children }: Props) {
  return (
    <DropdownMenu.Root modal={false}>
      <DropdownMenu.Trigger asChild>
        {trigger ?? <IconButton icon={Ellipsis} label={label} />}
      </DropdownMenu.Trigger>
      <DropdownMenu.Portal>
        <DropdownMenu.Content
          className="popup"
          align={trigger ? "start" : "end"}
          sideOffset={6}
          collisionPadding={8}
        >
          {children}
        </DropdownMenu.Content>
      </DropdownMenu.Portal>
    </DropdownMenu.Root>
  );
}

export function MenuItem(props: {
  icon: LucideIcon;
  danger?: boolean;
  onSelect: () => unknown;
  children: string;
}) {
  return (
    <DropdownMenu.Item className={props.danger ? "menu-item bad" : "menu-item"} onSelect={props.onSelect}>
      <props.icon aria-hidden />
      {props.children}
    </DropdownMenu.Item>
  );
}

export const MenuRule = () => <DropdownMenu.Separator className="menu-rule" />;

export interface Choice<T extends string> {
  value: T;
  label: string;
  hint?: string;
  disabled?: boolean;
}

export function MenuChoices<T extends string>(props: {
  label: string;
  value: T;
  choices: Choice<T>[];
  onChange: (value: T) => unknown;
}) {
  return (
    <DropdownMenu.RadioGroup
      aria-label={props.label}
      value={props.value}
      onValueChange={(value) => props.onChange(value as T)}
    >
      <DropdownMenu.Label className="menu-label">{props.label}</DropdownMenu.Label>
      {props.choices.map(({ value, label, hint, disabled }) => (
        <DropdownMenu.RadioItem key={value} className="menu-item" value={value} disabled={disabled}>
          <span className="grow">
            {label}
            {hint && <small>{hint}</small>}
          </span>
          <DropdownMenu.ItemIndicator asChild>
            <Check aria-hidden />
          </DropdownMenu.ItemIndicator>
        </DropdownMenu.RadioItem>
      ))}
    </DropdownMenu.RadioGroup>
  );
}
