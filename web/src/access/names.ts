import type { KnowledgeBase } from "../api/types";
import { t } from "../i18n";

export const baseName = (base: KnowledgeBase) => (base.personal ? t.access.personal : base.name);
export const canEdit = ({ role }: KnowledgeBase) => role === "editor" || role === "manager";
