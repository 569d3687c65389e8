"""Talking to model servers. Knows nothing of users or tables; only `metering` sends anything."""
