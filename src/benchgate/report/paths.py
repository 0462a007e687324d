"""Where each output goes, relative to the report's folder."""

from urllib.parse import quote

from benchgate.core.storage import file_name

MARKDOWN = "eval_report.md"
HTML = "eval_report.html"
METHODS_MARKDOWN = "methods.md"
METHODS_LATEX = "methods.tex"
MODEL_CARD = "model_index.yaml"


def per_task(kind: str, task: str) -> str:
    """Name a task's figure or table. No kind has a hyphen, so no two names collide."""
    return f"{kind}-{task}"


def figure_path(name: str, suffix: str) -> str:
    return f"figures/{file_name(name)}.{suffix}"


def table_path(name: str, suffix: str) -> str:
    return f"tables/{file_name(name)}.{suffix}"


def url(path: str) -> str:
    return path if path.startswith("#") else quote(path)
