"""A wiki compiled from the sources. `Wikis`, in `wikis.py`, is the way in."""
