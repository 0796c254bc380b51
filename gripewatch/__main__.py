from gripewatch.cli.main import main

main()
