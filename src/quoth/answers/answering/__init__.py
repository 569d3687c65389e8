"""From a question to claims with evidence: the tools, the three answerers, and their verification."""
