"""One search over code, documents, the wiki, memory and the guide, each under its own access rules."""
