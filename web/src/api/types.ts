import type { components } from "./generated/schema";

export type Schemas = components["schemas"];
export type Citation = Schemas["CitationSummary"];
export type Conversation = Schemas["ConversationInfo"];
export type Holder = Schemas["Holder"];
export type KnowledgeBase = Schemas["KnowledgeBaseInfo"];
export type Me = Schemas["Me"];
export type Problem = Schemas["Problem"];
export type Source = Schemas["SourceSummary"];
export type Turn = Schemas["ShownTurn"];
