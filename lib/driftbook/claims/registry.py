"""The claims by name, in the order of the book."""

from driftbook.claims import beyond, instability, threshold, transient

CLAIMS = {
    claim.name: claim
    for module in (instability, transient, threshold, beyond)
    for claim in module.CLAIMS
}
