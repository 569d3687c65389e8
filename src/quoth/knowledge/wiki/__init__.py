"""A wiki compiled from the sources. Every read starts from a `View`, and `quoth.service.wiki` is the way in."""
