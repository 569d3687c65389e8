"""The one mechanism for background work: stable identity, bounded leases, fenced results."""
