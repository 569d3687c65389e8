"""The product guide: Quoth's own user docs, shipped in the package. It needs no model and no database."""
