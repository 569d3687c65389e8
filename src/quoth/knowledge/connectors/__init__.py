"""The kinds of source: one file for each, behind `protocol.Connector` and listed in `registry`."""
