"""The two small models that run on this machine: one turns text into vectors, one scores passages."""
