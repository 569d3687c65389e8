"""Where the files of sources and wikis are kept: the interface, a local folder behind it, and the layout."""
