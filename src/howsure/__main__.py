"""`python -m howsure` is the `howsure` command."""

from howsure.cli import main

if __name__ == "__main__":
    main()
