"""`python -m cfgtui.tui` is the `cfgtui` command."""

from cfgtui.tui.commands import main

if __name__ == "__main__":
    main()
