#!/usr/bin/env python3
"""The same commands as `ister`."""

from ister.cli import main

if __name__ == "__main__":
    main()
