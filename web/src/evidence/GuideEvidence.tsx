import { BookOpen } from "lucide-react";
import { Link } from "react-router";

import type { Schemas } from "../api/types";
import { guideUrl } from "../guide/address";
import { t } from "../i18n";
import { Notice } from "../ui/Notice";
import { Excerpt } from "./Excerpt";

export function GuideEvidence({ evidence }: { evidence: Schemas["GuideEvidence"] }) {
  return (
    <>
      <div className="evidence-facts">
        <p className="path">
          <span className="muted">{t.guide.name} /</span> {evidence.path}
        </p>
        {!evidence.is_as_cited && <Notice>{t.guide.revised}</Notice>}
        <div className="evidence-actions">
          <Link className="button plain" to={guideUrl(evidence.path, evidence.start_line)}>
            <BookOpen aria-hidden /> {t.guide.open}
          </Link>
        </div>
      </div>
      <Excerpt evidence={evidence} />
    </>
  );
}
