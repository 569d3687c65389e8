import { Check, Copy, LoaderCircle, type LucideIcon } from "lucide-react";
import { type ComponentProps, useState } from "react";

import { t } from "../i18n";
import { copyText } from "../lib/saving";

type Props = ComponentProps<"button"> & {
  icon?: LucideIcon;
  look?: "primary" | "danger" | "quiet" | "plain";
  busy?: boolean;
};

export const Spinner = () => <LoaderCircle className="spin" aria-hidden />;

export function Button({ icon: Icon, look = "plain", busy = false, children, ...rest }: Props) {
  return (
    <button type="button" className={`button ${look}`} {...rest} disabled={busy || rest.disabled}>
      {busy ? <Spinner /> : Icon && <Icon aria-hidden />}
      {children}
    </button>
  );
}

export function IconButton({ label, look = "quiet", ...rest }: Props & { label: string }) {
  return <Button className={`button icon ${look}`} aria-label={label} title={label} {...rest} />;
}

export function CopyButton({ text, label = t.common.copy }: { text: () => string; label?: string }) {
  const [said, setSaid] = useState<string | null>(null);
  const copy = async () => {
    setSaid(
      await copyText(text()).then(
        () => t.common.copied,
        () => t.common.notCopied,
      ),
    );
    setTimeout(() => setSaid(null), 1500);
  };
  return (
    <IconButton
      icon={said === t.common.copied ? Check : Copy}
      label={said ?? label}
      onClick={() => void copy()}
    />
  );
}
