"""Finding secret values in text, and masking them. Nothing here uses the network."""
