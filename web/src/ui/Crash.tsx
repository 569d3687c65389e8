import { CircleAlert } from "lucide-react";
import { Component, type ReactNode } from "react";

import { t } from "../i18n";
import { Button } from "./Button";
import { Empty } from "./Notice";

/** Most often met after an upgrade, when a page asks for a script that the old build had. */
export class Crash extends Component<{ children: ReactNode }> {
  override state = { hasCrashed: false };

  static getDerivedStateFromError() {
    return { hasCrashed: true };
  }

  override render() {
    if (!this.state.hasCrashed) return this.props.children;
    const reload = <Button onClick={() => location.reload()}>{t.common.reload}</Button>;
    return (
      <Empty icon={CircleAlert} title={t.common.crashed} action={reload}>
        {t.common.crashedHint}
      </Empty>
    );
  }
}
