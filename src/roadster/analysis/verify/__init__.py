"""Evidence that a run follows from its equations."""

from roadster.analysis.verify.verification import Verification, verify

__all__ = ["Verification", "verify"]
