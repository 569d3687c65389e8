"""Exact, regex and ranked search over text at a revision. Knows nothing of users, tables, Git or jobs."""
