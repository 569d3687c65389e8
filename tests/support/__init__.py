"""What tests share: real repositories, the real command, and a scripted model server."""
