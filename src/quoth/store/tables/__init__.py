"""Tables, a file per feature. Importing any one registers all, so that foreign keys resolve."""

from quoth.store.tables import conversations, identity, jobs, metering, notices, sharing, sources, tenancy

__all__ = ["conversations", "identity", "jobs", "metering", "notices", "sharing", "sources", "tenancy"]
