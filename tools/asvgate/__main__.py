from asvgate.cli.main import main

main()
