from quoth.interfaces.cli import main

main()
