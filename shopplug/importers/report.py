"""The account of an import."""

from dataclasses import dataclass, field

from shopplug.importers.reading import Finding, Findings


@dataclass
class ImportReport:
    """What a file held and what became of it. `str(report)` is for people."""

    file: str
    format: str
    rows: int
    #: With variants folded in.
    products: int = 0
    variants: int = 0
    events: int = 0
    #: Cancelled and refunded ones included.
    orders: int = 0
    cancelled: int = 0
    #: Products, variants, events and orders that were new or different.
    changed: int = 0
    #: Products made from order lines, for want of a catalogue.
    created: int = 0
    #: Products of earlier order lines that this catalogue has, and that it lacks.
    matched: int = 0
    withdrawn: int = 0
    skipped: Findings = field(default_factory=Findings)
    warnings: Findings = field(default_factory=Findings)
    #: Rows whose product the shop does not know, with the commonest such ids.
    unmatched: Finding = field(default_factory=Finding)
    unmatched_ids: int = 0
    unit: str = "line"
    remark: str = ""
    #: Its id in the shop, and whether an earlier reading of it was taken back.
    id: int = 0
    replaced: bool = False

    def __str__(self) -> str:
        counts = self.products, self.variants, self.events, self.orders
        nouns = "product", "variant", "event", "order"
        held = ", ".join(_counted(*x) for x in zip(counts, nouns, strict=True) if x[0])
        undone = f" ({self.cancelled:,} cancelled or refunded)" * bool(self.cancelled)
        changed = f"{self.changed:,} new or" if self.changed else "nothing"
        lines = [
            f"{self.file}: {_counted(self.rows, 'row')}, read as {self.format}.",
            f"{held or 'No products, events or orders'}{undone}; {changed} changed.",
        ]
        lines += [self.remark] * bool(self.remark)
        lines += ["This replaces an earlier reading of the same file."] * self.replaced
        for count, words in (
            (self.created, "Made {} from order lines, until a catalogue is imported."),
            (self.matched, "Matched {} of earlier orders."),
            (self.withdrawn, "Withdrew {} known only from order lines."),
        ):
            lines += [words.format(_counted(count, "product"))] * bool(count)
        for verb, findings in (("Skipped", self.skipped), ("Check", self.warnings)):
            for reason, finding in findings.items():
                rows, where = _counted(finding.count, "row"), finding.places(self.unit)
                lines.append(f"{verb} {rows}, {reason}: {where}")
        if self.unmatched_ids:
            lines.append(
                f"No product matches {_counted(self.unmatched_ids, 'id')} in "
                f"{_counted(self.unmatched.count, 'row')}, kept for a later catalogue: "
                f"{self.unmatched.places(self.unit)}"
            )
        return "\n  ".join(lines)


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
