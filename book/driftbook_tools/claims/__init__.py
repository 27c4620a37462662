"""Every claim of the book, with its verdict and its check. `CLAIMS` is the one registry."""

from driftbook_tools.claims import beyond, finite, floor, instability, threshold, transient
from driftbook_tools.claims.checking import Checker, Outcome, Row
from driftbook_tools.claims.model import REFERENCE, Claim, Verdict

__all__ = ["CLAIMS", "REFERENCE", "Checker", "Claim", "Outcome", "Row", "Verdict"]

_IN_ORDER = instability, transient, threshold, finite, beyond, floor
CLAIMS = {claim.name: claim for module in _IN_ORDER for claim in module.CLAIMS}
