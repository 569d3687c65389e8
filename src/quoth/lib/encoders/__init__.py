"""Small models that turn text into vectors, on this machine."""
