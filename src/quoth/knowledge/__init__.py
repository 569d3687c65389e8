"""What can be searched and read: sources, the wiki, memory and the guide."""
