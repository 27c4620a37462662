"""`python -m driftbook` is the `driftbook` command."""

import sys

from driftbook.publish.cli import main

sys.exit(main())
