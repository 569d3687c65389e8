"""References in code. Files are parsed when they are asked about, so the index stores nothing for them."""
