"""`python -m roadster`."""

from roadster.cli import main

if __name__ == "__main__":
    main()
