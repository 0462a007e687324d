"""Split a dataset: `benchgate split`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from benchgate.cli.options import option


def split(
    data: Annotated[Path, typer.Argument(help="A table, or a plan whose `leakage` section says what to keep apart.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where to write the table and split.yaml.")] = Path("splits"),
    sizes: Annotated[
        str | None, option("LIST", "The splits' shares, such as train=80,test=20 [default: 70,10,20].", "--sizes")
    ] = None,
    folds: Annotated[
        int | None, option("K", "Cut K folds for cross-validation, in place of splits.", "--folds")
    ] = None,
    seed: Annotated[int, typer.Option(min=0, metavar="N", help="The same seed gives the same splits.")] = 0,
    entity: Annotated[
        list[str] | None, option("COL", "Keep each key whole. Repeatable; head,tail pools two columns.", "--entity")
    ] = None,
    lexical_unit: Annotated[
        list[str] | None, option("COL", "As --entity, ignoring case and white space.", "--lexical-unit")
    ] = None,
    text: Annotated[list[str] | None, option("COL", "Keep duplicate texts together.", "--text")] = None,
    near_duplicates: Annotated[bool, typer.Option("--near-duplicates", help="And near-duplicates of them.")] = False,
    separator: Annotated[str | None, option("TEXT", "What joins several keys in one cell.", "--separator")] = None,
    stratify: Annotated[
        list[str] | None, option("COL", "Balance these labels as far as groups allow. Repeatable.", "--stratify")
    ] = None,
    keep_rare: Annotated[
        bool, typer.Option("--keep-rare", help="Do not set aside labels that are too rare for every split.")
    ] = False,
    time: Annotated[str | None, option("COL", "Order the splits by this time.", "--time")] = None,
    end: Annotated[str | None, option("COL", "The end of each row's window.", "--end")] = None,
    gap: Annotated[str | None, option("SPAN", "Time to leave between splits, such as 7d.", "--gap")] = None,
    time_format: Annotated[str | None, option("FORMAT", "Such as %d/%m/%Y.", "--time-format")] = None,
    timezone: Annotated[str | None, option("ZONE", "The zone of times that name none.", "--timezone")] = None,
    drop_conflicts: Annotated[
        bool, typer.Option("--drop-conflicts", help="Set aside rows that keep a group from lying in one period.")
    ] = False,
    id_column: Annotated[str | None, option("COL", "The column of ids, if not `id`.", "--id")] = None,
    column: Annotated[str | None, option("COL", "The column to write, if not `split` or `fold`.", "--column")] = None,
    dataset: Annotated[str | None, option("NAME", "Which of a plan's datasets to cut.", "--dataset")] = None,
) -> None:
    """Cut seeded splits or folds that do not leak, and record how in split.yaml.

    \b
    Examples:
      benchgate split words.csv --lexical-unit headword --stratify topic --seed 7
      benchgate split sales.csv --time sold_at --gap 7d --sizes 80,20
      benchgate split scans.csv --folds 5 --entity patient --stratify diagnosis
      benchgate split bench_plan.yaml --dataset words
    """
    from benchgate.core.errors import InputError, quoted
    from benchgate.cutting import request as cut_request
    from benchgate.cutting.cut import Recipe, cut
    from benchgate.cutting.files import write_cut

    is_plan = data.suffix.lower() in (".yaml", ".yml")
    if id_column if is_plan else dataset:
        raise InputError("--dataset goes with a plan, and --id with a table. Remove the one that does not fit.")
    if folds is not None and sizes is not None:
        raise InputError("Folds are of equal size. Remove --sizes, or --folds.")
    found, paths = (
        cut_request.dataset_in_plan(data, dataset) if is_plan else (cut_request.dataset_in_file(data, id_column), [])
    )
    options = {
        "entity": entity,
        "lexical_unit": lexical_unit,
        "text": text,
        "separator": separator,
        "near_duplicates": {"status": near_duplicates and "leak"},
        "time": {"start": time, "end": end, "gap": gap, "format": time_format, "timezone": timezone},
    }
    recipe = Recipe(
        leakage=cut_request.leakage_from(found, options),
        sizes=cut_request.folds_from(folds)
        if folds is not None
        else cut_request.sizes_from("70,10,20" if sizes is None else sizes, found.spec.split_order),
        as_folds=folds is not None,
        seed=seed,
        stratify=tuple(found.table.require(name, "--stratify") for name in stratify or ()),
        keep_rare=keep_rare or folds is not None,  # cross-validation is to predict every row
        drop_conflicts=drop_conflicts,
    )
    column = column or ("fold" if folds else found.spec.split_column or "split")
    replaced = found.table.find(column)
    if replaced and replaced in (found.id_column, *recipe.stratify, *map(found.table.find, recipe.leakage.columns)):
        raise InputError(f"The {recipe.noun}s would replace the column {quoted(replaced)}. Name another with --column.")
    try:
        result = cut(found.table, recipe, ids=found.ids if found.id_column else None, together=paths)
    except InputError as error:
        if time and "`leakage.time`" in str(error):
            raise InputError(f"{error}\n  Here, those settings are --time-format and --timezone.") from None
        raise
    written = write_cut(found.table, found.spec.sources, found.ids, recipe, result, column, out)

    counts = (f"{recipe.title(name)}{':' * recipe.as_folds} {rows:,}" for name, rows in result.counts.items())
    print(", ".join(counts), f"rows, in {result.groups:,} groups.")
    if folds and recipe.leakage.time:
        print("The folds follow each other in time. Predict each from the earlier ones alone, so fold 1 only trains.")
    for reason, rows in result.set_aside.items():
        print(f"Set aside, as {reason}: {len(rows):,}.")
    if replaced:
        print(f"In the copy, the new {recipe.noun}s replace those in {quoted(replaced)}.")
    print("Wrote", ", ".join(map(str, written)))
    warnings = [*found.table.warnings, *result.warnings]
    if found.id_column and len(found.ids.unique()) < len(found.ids):
        warnings.append(f"{quoted(found.id_column)} repeats in the new table. Give each row an id of its own.")
    if folds and (own := found.table.find(found.spec.split_column or "split")) and own != replaced:
        warnings.append(
            f"The folds take in every row, whatever its split in {quoted(own)}. Remove held-out rows first."
        )
    for warning in warnings:
        print(f"Warning: {warning}", file=sys.stderr)
