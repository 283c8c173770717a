from shopplug.cli import main

main()
