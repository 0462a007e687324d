"""Report a path task's formulas, paths and residuals."""

from collections.abc import Iterator, Sequence

from pydantic import TypeAdapter

from benchgate.report.context import Context
from benchgate.report.document import (
    Block,
    Cell,
    Collapsible,
    Panel,
    Paragraph,
    TableBlock,
    Verbatim,
    status,
)
from benchgate.report.figures.charts import Series, draw_cdf, draw_lines, draw_scatter
from benchgate.report.figures.style import SERIES
from benchgate.report.numbers import Scale, exact
from benchgate.report.text import series
from benchgate.scoring.results import TaskResult
from benchgate.tasks.path.results import PathDiagnostics

_SHAPE = TypeAdapter(PathDiagnostics)  # stored results hold it as plain JSON


def path_section(context: Context, task: TaskResult) -> Iterator[Block]:
    path = _SHAPE.validate_python(task.path)
    constants = {"c_ref": (path.c_ref, "m/s"), "f_s": (path.f_s, "Hz"), "λ_ref": (path.lambda_ref, "m")}
    sources = "".join(f" The reference {name} is {source}." for name, source in path.references.items())
    given = series(f"{name} = {_constant(*value)}" for name, value in constants.items())
    yield Paragraph(f"The constants are {given}, and delta_form is {path.delta_form}.{sources}")
    if path.formulas:
        yield Verbatim(path.formulas)
    first = next(each for each in context.tasks if each.path and _SHAPE.validate_python(each.path).paths == path.paths)
    if first is not task:
        yield Paragraph(f"The paths are those drawn for {first.task}.")
    elif path.paths:
        yield _paths_figure(context, task, path)
    yield from _residuals_figure(context, task, path)
    rows: list[list[Cell]] = [[name, status("passed" if ok else "failed")] for name, ok in path.closures.items()]
    closing = f"Units close in {sum(path.closures.values())} of {len(rows)} quantities and equations"
    yield Collapsible(closing, [TableBlock(["Quantity or equation", "Closure"], rows, "The parts of p_dim.")])


def _constant(value: float, unit: str) -> str:
    scale = Scale(unit) if "/" in unit else Scale.for_values([value], unit)
    return scale.with_unit(exact(scale.scaled(value)))


def _scaled(scale: Scale, values: Sequence[float]) -> list[float]:
    return [scale.scaled(value) for value in values]


def _paths_figure(context: Context, task: TaskResult, path: PathDiagnostics) -> Block:
    looks = list(zip(path.paths, SERIES, strict=False))
    along = Scale.for_values((x for sample in path.paths for x in sample.ell), "m")
    limits = [sample.max_step for sample in path.paths if sample.max_step]
    charts = []
    for title, field, unit in (("gamma(ell)", "gamma_ell", ""), ("d ell", "d_ell", "m"), ("n_eff", "n_eff", "")):
        up = Scale.for_values((y for sample in path.paths for y in getattr(sample, field)), unit)
        lines = [Series(_scaled(along, each.ell), _scaled(up, getattr(each, field)), look) for each, look in looks]
        level = up.scaled(min(limits)) if limits and field == "d_ell" else None
        note = {"gamma_ell": ", as recorded", "n_eff": " (dimensionless)"}.get(field, "")
        charts.append(Panel.of(draw_lines, lines, along.titled("ell"), up.titled(title) + note, level=level))
    legend = [(sample.record, look) for sample, look in looks]
    explanation = (
        f"{len(looks)} of {path.records:,} records, against the distance ell along the path. "
        "The dashed line is the tightest of their step limits, ( c_ref / f_s ) / max(n_eff)"
    )
    return context.task_figure(
        "paths", task, "the path gamma(ell) and its measure d ell", [charts], explanation, legend
    )


def _residuals_figure(context: Context, task: TaskResult, path: PathDiagnostics) -> Iterator[Block]:
    models = context.focus(path.models)[::-1]  # the candidate is painted last, on top
    charts = []
    for field, symbol, unit, reference in (
        ("arrival", "T_arr", "s", path.reference_arrival),
        ("phase", "Phi", "rad", path.reference_phase),
    ):
        residuals = {model: found for model in models if (found := getattr(path.models[model], field))}
        if residuals and reference:
            across = Scale.for_values(reference, unit)
            up = Scale.for_values((y for found in residuals.values() for y in found), unit)
            dots = [Series(_scaled(across, reference), _scaled(up, y), context.style(m)) for m, y in residuals.items()]
            labels = across.titled(f"Reference {symbol}"), up.titled("Predicted − reference")
            charts.append(Panel.of(draw_scatter, dots, *labels, level=0.0))
    if flux := {model: found for model in models if (found := path.models[model].flux)}:
        across = Scale.for_values(x for found in flux.values() for x in found)
        samples = [(_scaled(across, errors), context.style(model)) for model, errors in flux.items()]
        charts.append(Panel.of(draw_cdf, samples, across.titled("Relative flux error ε_flux"), level=95.0))
    if not charts:
        return
    drawn = [name for name in ("arrival", "phase", "flux") if any(getattr(path.models[m], name) for m in models)]
    shown = max(len(getattr(path.models[model], name)) for model in models for name in drawn)
    words = [f"{shown:,} of the {path.records:,} records" if shown < path.records else f"All {shown:,} records"]
    words += ["Phase is unwrapped and aligned in the reference window"] * ("phase" in drawn)
    words += ["The flux error's P95 is where its curve meets the dashed line"] * ("flux" in drawn)
    title, legend = f"{series(drawn)} residuals", context.legend(reversed(models))
    yield context.task_figure("residuals", task, title, [charts], ". ".join(words), legend)
