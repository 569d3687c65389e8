"""What operators do, shared by `quoth admin` and the console. Nothing here checks a role: the caller has."""
