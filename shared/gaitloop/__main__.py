from gaitloop.cli.main import main

main()
