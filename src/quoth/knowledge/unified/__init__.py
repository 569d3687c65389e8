"""One search over code, documents, the wiki, memory and the guide. Each keeps its own authority and access rules."""
