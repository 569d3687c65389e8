"""Backing up a data folder with its database, and restoring both."""
