"""The format of a backup: its archive, its rows and its Git packs."""
