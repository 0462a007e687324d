"""From what two splits share to a check with a status, in words that a report can print."""

from dataclasses import dataclass, replace

import numpy as np

from benchgate.arrays import Rows
from benchgate.core.errors import listed
from benchgate.leakage.detectors import Detector
from benchgate.leakage.findings import Check, OtherSplitting, Status
from benchgate.leakage.overlap import Overlap
from benchgate.leakage.splitting import Pair
from benchgate.plan.dataset import split_name
from benchgate.plan.leakage import Leakage, LeakKind, Waiver

_NOUNS: dict[LeakKind, str] = {
    "time": "time",
    "entity": "entity",
    "lexical_unit": "lexical unit",
    "text": "text",
    "near_duplicate": "near-duplicate",
    "id": "id",
}
_SETTINGS: dict[LeakKind, str] = {"near_duplicate": "text"}
_ENDINGS: dict[Status, str] = {"expected": " This overlap is by design.", "waived": " This is waived."}


@dataclass(frozen=True)
class Finding:
    check: Check
    overlap: Overlap | None = None  # kept only where there are offending rows
    leaked: Rows | None = None


def judge(
    detector: Detector, pair: Pair, split_column: str | None, leakage: Leakage, against: OtherSplitting | None = None
) -> Finding:
    check = Check(
        kind=detector.kind,
        columns=detector.columns,
        split_column=split_column,
        splits=pair.names,
        status="not_checked",
        out_of=int(np.count_nonzero(pair.later)),
        against=against,
    )
    if detector.find is None:
        return Finding(replace(check, summary=why_unasked(detector)))
    if detector.kind == "time" and not pair.is_ordered:
        summary = f"The order of {listed(pair.names)} is not known. Add them to `split_order`."
        return Finding(replace(check, summary=summary))
    overlap = detector.find(pair)
    check = replace(check, empty_rows=overlap.empty_rows)
    if not overlap.is_comparable:
        return Finding(replace(check, summary=f"One of the two splits has no value in {listed(check.columns)}."))

    rows = np.flatnonzero(overlap.later.keyed)
    found: Status = "clean" if not len(rows) else "expected" if leakage.expects(check.columns) else detector.severity
    waivers = [waiver for waiver in leakage.waivers if found in ("leak", "warning") and covers(waiver, check)]
    check = replace(
        check,
        status="waived" if waivers else found,
        rows=len(rows),
        keys=int(np.count_nonzero(overlap.later.present)),
        boundary_rows=overlap.boundary_rows,
        examples=overlap.examples,
        reason=waivers[0].reason if waivers else None,
    )
    return Finding(
        replace(check, summary=_summary(check, detector.noun or _NOUNS[check.kind], overlap.remark)),
        overlap if found in ("leak", "warning") else None,
        rows if found == "leak" else None,
    )


def why_unasked(detector: Detector) -> str:
    if detector.columns:
        return "The plan turns this check off."
    return f"The plan declares no `leakage.{_SETTINGS.get(detector.kind, detector.kind)}`."


def covers(waiver: Waiver, check: Check) -> bool:
    named = set(waiver.columns)
    # One column names a window, but waiving one of several pooled columns must not waive the others.
    matches = named & set(check.columns) if check.kind == "time" else named >= set(check.columns)
    splits = set(map(split_name, waiver.splits))
    return waiver.kind == check.kind and bool(matches or not named) and splits <= set(check.splits)


def _summary(check: Check, noun: str, remark: str) -> str:
    earlier, later = check.splits
    if check.against:
        earlier = f"the {earlier} split of {listed(check.against.tasks, most=3)}"
    how_many = f"{check.rows:,} of {check.out_of:,} {later} rows" if check.rows else f"No {later} row"
    s = "s" if check.rows <= 1 else ""
    if check.kind == "time":
        text = f"{how_many} start{s} too early for {earlier}, going by {listed(check.columns)}: {remark}"
    else:
        article = "an" if noun[0] in "aeiou" else "a"
        shares = f"share{s} {article} {noun} with"
        if check.kind == "near_duplicate":
            shares = f"{'has' if s else 'have'} a {noun} in"
        text = f"{how_many} {shares} {earlier}, going by {listed(check.columns)}"
        text += f", such as {listed(check.examples[:3])}." if check.rows and noun != "path" else "."
    if check.against:
        text += " A model that is trained on both tasks has seen them."
    if check.empty_rows:
        text += f" Rows with no value, which could not be checked: {check.empty_rows:,}."
    return text + _ENDINGS.get(check.status, "")
