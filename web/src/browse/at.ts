export interface At {
  workspace_id: string;
  source_id: string;
  path: string;
  /** Null for the present. */
  revision: string | null;
}
