"""Git, through the `git` program. Knows nothing of users or tables."""
