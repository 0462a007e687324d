"""Provenance: hashes, seeds and versions, and the outputs that are ready to publish."""

from collections.abc import Iterator

from benchgate.plan import Source
from benchgate.report import paths
from benchgate.report.context import Context
from benchgate.report.document import (
    RESTRICTED,
    Block,
    Bullets,
    Cell,
    Collapsible,
    Heading,
    Inline,
    Link,
    Paragraph,
    TableBlock,
    code,
    collapsed_if_long,
    table_of,
)
from benchgate.report.methods import methods_paragraph
from benchgate.report.text import counted, sentence, series

_SHORT_HASH = 16
_TEMPLATE = "Model Card Template v1.0, Chapter 8: Benchmarks & Comparative Scoring"


def provenance(context: Context) -> Iterator[Block]:
    manifest, plan = context.evaluation.manifest, context.plan
    facts: list[Inline] = [
        (f"Plan: {manifest.plan['file']}{context.version}, SHA-256 ", _short(manifest.plan["sha256"])),
        (f"Code: benchgate {manifest.versions['benchgate']}, SHA-256 ", _short(manifest.code)),
    ]
    yield Bullets([*facts, *([f"See: {'; '.join(plan.see)}"] if plan.see else [])])
    yield Paragraph(_credit(context))
    rows: list[list[Cell]] = [[path, _short(digest)] for path, digest in manifest.inputs.items()]
    caption = "results/manifest.json has all hashes in full, with the libraries' versions, the time and the host."
    hashes = TableBlock(["File", "SHA-256"], rows, caption)
    yield Collapsible(f"Hashes of the {counted(len(rows), 'input file')}", [hashes])
    yield from _comparability(context)
    yield Heading(3, "Methods")
    markdown, latex = Link("Markdown", paths.METHODS_MARKDOWN), Link("LaTeX", paths.METHODS_LATEX)
    card = Link("metadata for a model card", paths.MODEL_CARD)
    yield Paragraph(("To reuse: a methods paragraph as ", markdown, " or ", latex, ", and ", card, "."))
    yield Collapsible("The methods paragraph", [Paragraph(methods_paragraph(context))])


def _credit(context: Context) -> str:
    own = {
        "those checks": True,
        "the path metrics": any(task.path for task in context.tasks),
        "the out-of-distribution average": len(context.tasks) > 1,
        "the sim-to-real gap": any(task.real for task in context.tasks),
    }
    return (
        f"The overall score Q, the compliance checks G1 to G8 and the tag {RESTRICTED} follow “{_TEMPLATE}”. "
        f"The definitions of {series(words for words, used in own.items() if used)} are benchgate's own."
    )


def _short(digest: str) -> Inline:
    return code(digest[:_SHORT_HASH])


def _comparability(context: Context) -> Iterator[Block]:
    plan, hashes = context.plan, context.evaluation.manifest.inputs

    def hashed(source: Source | None) -> Inline:
        return (f"{source.path} ", _short(hashes[source.path])) if source else "not declared"

    notes: list[Inline] = []
    if plan.baseline:
        name = context.name(plan.baseline.id)
        if renamed := ", ".join(f"{old} → {new}" for old, new in plan.baseline.field_map.items()):
            notes.append(f"These columns of {name} were mapped before scoring: {renamed}.")
        notes += [sentence(f"{name} differs from the public benchmark: {text}") for text in plan.baseline.differences]
    records: list[dict[str, Cell]] = [
        {
            "Model": context.name(model.id),
            "Training config": hashed(model.training_config),
            "Seeds": ", ".join(model.seeds) or "not declared",
            "Environment": hashed(model.environment),
        }
        for model in plan.models
    ]
    declared = plan.compliance or any(model.training_config or model.environment for model in plan.models)
    if notes or declared:
        yield Heading(3, "Comparability")
    if notes:
        yield Bullets(notes)
    if declared:
        caption = "What each model declares of its training. A file comes with the start of its SHA-256."
        yield collapsed_if_long(table_of(records, caption, "comparability"), "Each model's training")
