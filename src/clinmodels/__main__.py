from clinmodels.cli.main import main

main()
