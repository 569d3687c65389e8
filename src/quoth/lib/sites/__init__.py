"""Services that keep pages: Confluence, Notion, Google Drive and websites."""
