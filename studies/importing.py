"""What every importer reports."""

from dataclasses import dataclass, field


@dataclass
class ImportResult:
    added: int = 0
    unchanged: int = 0
    revised: int = 0
    notes: list[str] = field(default_factory=list)
    # What was read as it is written, but looks like a slip.
    warnings: list[str] = field(default_factory=list)

    def count(self, before: object | None, after: object) -> None:
        """Tallies one rater or judge on one transcript, from their answers before and after."""
        if before is None:
            self.added += 1
        elif before == after:
            self.unchanged += 1
        else:
            self.revised += 1

    def include(self, counts: "ImportResult") -> None:
        self.added += counts.added
        self.revised += counts.revised
        self.unchanged += counts.unchanged

    def dry_run_summary(self, things: str) -> str:
        revised = f", {self.revised:,} to revise" if self.revised else ""
        return f"{things.capitalize()}: {self.added:,} to add{revised}, {self.unchanged:,} already there."

    def summary(self, things: str) -> str:
        revised = f", {self.revised:,} revised" if self.revised else ""
        return f"{things.capitalize()}: {self.added:,} added{revised}, {self.unchanged:,} unchanged."
