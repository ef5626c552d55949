"""What a failed check reports."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

Mode = Literal["evaluation", "training"]


@dataclass(frozen=True)
class Finding:
    """A fault. Rows and positions count from 0, and what does not apply is None."""

    check: str
    message: str
    mode: Mode
    row: int | None = None
    position: int | None = None  # the first output that changed
    source: int | None = None  # a later input that changed it
    size: float | None = None  # that output's largest change
    parameters: tuple[str, ...] = ()  # those without a gradient

    def __str__(self) -> str:
        return f"{self.check}: {self.message}, in {self.mode}"


class CheckError(Exception):
    """A module failed `require`."""

    def __init__(self, findings: Sequence[Finding]) -> None:
        super().__init__(findings)
        self.findings = list(findings)

    def __str__(self) -> str:
        return "; ".join(map(str, self.findings))
