"""The model catalogue and the ledger. Every request to a model goes through here."""
