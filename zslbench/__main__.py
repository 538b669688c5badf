from zslbench.cli.main import main

main()
