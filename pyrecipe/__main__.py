"""`python -m pyrecipe` is the `pyrecipe` command."""

import sys

from pyrecipe.cli import main

sys.exit(main())
