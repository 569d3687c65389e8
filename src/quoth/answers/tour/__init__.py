"""Writing a tour's chapters with the loop, the tools and the verification that answers use."""
