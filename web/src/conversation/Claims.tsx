import type { Turn } from "../api/types";
import { Opener } from "../evidence/opening";
import { Markdown } from "../markdown/Markdown";
import { Notice } from "../ui/Notice";
import { Citations } from "./Answer";
import type { Live } from "./live";
import { isActive } from "./turns";
import { words } from "./words";

// The turn failed because its text may no longer be shown.
const WITHDRAWALS = ["access_revoked", "memory_changed"];

/** What was verified of an answer that is not whole: while it is written, and after it has failed or been stopped. */
export function Claims({ turn, claims }: { turn: Turn; claims: Live["claims"] }) {
  const text = claims.map((claim) => claim.text).join("");
  if (!text || WITHDRAWALS.includes(turn.error?.code ?? "")) return null;
  if (isActive(turn)) {
    return (
      <>
        <div aria-busy>
          <Markdown text={text} />
        </div>
        <Citations citations={claims.flatMap((claim) => claim.citations)} />
      </>
    );
  }
  if (turn.status !== "failed" && turn.status !== "canceled") return null;
  return (
    <>
      {/* Its citations were not kept either. */}
      <Opener value={null}>
        <Markdown text={text} />
      </Opener>
      <Notice tone="warning">{words.incomplete}</Notice>
    </>
  );
}
