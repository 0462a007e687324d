"""Where each output goes, relative to the report's folder."""

from urllib.parse import quote

from benchgate.core.storage import file_name

REPORT = "eval_report"  # a page, which is written as .md and as .html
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


def task_page(task: str) -> str:
    return f"tasks/{file_name(task)}"


def details_page(section: str) -> str:
    return f"details/{section}"


def url(path: str, page: str = REPORT) -> str:
    """Address a file, or an #anchor, from a page."""
    return path if path.startswith("#") else "../" * page.count("/") + quote(path)
