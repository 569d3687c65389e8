"""Tables, a file per feature. Importing any one registers all, so that foreign keys resolve."""

from quoth.store.tables import conversations, jobs, metering, sources, tenancy

__all__ = ["conversations", "jobs", "metering", "sources", "tenancy"]
