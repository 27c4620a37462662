"""`python -m driftbook` is the `driftbook` command."""

import pkgutil
import sys

sys.exit(pkgutil.resolve_name("driftbook_tools.cli:main")())
