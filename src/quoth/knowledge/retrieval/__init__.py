"""Text at a revision: trees, searching them, their history, and opening stored evidence.

The wiki and the guide stand on top of this package, and register with it as providers.
"""
