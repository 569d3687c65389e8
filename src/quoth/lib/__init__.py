"""Libraries that know nothing of users or tables."""
