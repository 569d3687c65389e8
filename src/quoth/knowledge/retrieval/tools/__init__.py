"""The tools that the answer loop and MCP both serve.

To add one, write a subclass of `Tool` in any file of this folder. Nothing else needs to change.
"""
