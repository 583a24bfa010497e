"""Tests a sampler against its pdf. parity.testing.assert_distribution is the usual way in."""

from .domains import DomainLike
from .judge import DistributionOptions, DistributionResult, check_distribution
from .sampler import PdfFunction, SampleFunction

__all__ = [
    "DistributionOptions",
    "DistributionResult",
    "DomainLike",
    "PdfFunction",
    "SampleFunction",
    "check_distribution",
]
