import type { KnowledgeBase, Source } from "../api/types";
import { t } from "../i18n";

export const baseName = (base: KnowledgeBase) => (base.personal ? t.access.personal : base.name);
/** Granted from a colleague's own knowledge base, which its readers do not see. */
export const isSharedWithYou = (source: Source) => source.knowledge_base_ids.length === 0;
export const canEdit = ({ role }: KnowledgeBase) => role === "editor" || role === "manager";
