"""The APIs of Git hosts: one file for each, behind `protocol.Host`."""
