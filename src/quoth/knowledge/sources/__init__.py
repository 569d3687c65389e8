"""Sources: adding, syncing, indexing and erasing them."""
