"""Where everything is: the workflow's own files, and the outputs of a run."""

from dataclasses import dataclass
from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent.parent
# A wheel carries the Snakefile, its rules and the examples inside the package; a checkout has them at its root.
HOME = _PACKAGE / "bundle" if (_PACKAGE / "bundle").is_dir() else _PACKAGE.parent.parent


@dataclass(frozen=True)
class Layout:
    """An output folder. A `name` is an id that has been through `storage.file_name`. Rules spell out the same paths."""

    folder: Path = Path()

    @property
    def results(self) -> Path:
        return self.folder / "results"

    @property
    def reports(self) -> Path:
        return self.folder / "reports"

    @property
    def state(self) -> Path:
        """Bookkeeping and logs. Deleting it costs a rerun and nothing else."""
        return self.folder / ".benchgate"

    def leakage(self, name: str) -> Path:
        return self.results / "leakage" / f"{name}.json"

    def leakage_rows(self, name: str) -> Path:
        return self.results / "leakage" / f"{name}.rows.csv"

    def leaked(self, name: str) -> Path:
        return self.state / "leaked" / f"{name}.npz"

    def corpus_index(self, name: str) -> Path:
        return self.state / "corpus" / f"{name}.npz"

    def corpus_scans(self, name: str) -> Path:
        return self.state / "corpus" / f"{name}.json"

    @property
    def kept_scans(self) -> Path:
        """Each shard's own result, which outlasts the job and the batch that made it."""
        return self.state / "corpus" / "shards"

    def scans(self, job: str) -> Path:
        """Where a job keeps what it needs to resume the scan of a streamed split."""
        return self.state / "scans" / job

    def metrics(self, name: str) -> Path:
        return self.results / "tasks" / name / "metrics.json"

    def replicates(self, name: str) -> Path:
        return self.results / "tasks" / name / "replicates.bin"

    def outputs(self, rule: str, name: str) -> list[Path]:
        """List what a split check or a task writes."""
        if rule == "check_splits":
            return [self.leakage(name), self.leakage_rows(name), self.leaked(name)]
        return [self.replicates(name), self.metrics(name)]

    def view(self, name: str) -> Path:
        return self.results / "views" / name

    def scorecard(self, name: str) -> Path:
        return self.results / "scorecards" / f"{name}.json"

    @property
    def candidate_scorecard(self) -> Path:
        return self.results / "scorecard.json"

    @property
    def standard_scorecard(self) -> Path:
        return self.results / "scorecard.standard.json"

    @property
    def contracts(self) -> Path:
        return self.state / "contracts.json"

    @property
    def gap(self) -> Path:
        return self.results / "gap.json"

    @property
    def validation(self) -> Path:
        return self.results / "validate_report.json"

    @property
    def manifest(self) -> Path:
        return self.results / "manifest.json"

    @property
    def report(self) -> Path:
        return self.reports / "eval_report.md"

    @property
    def html_report(self) -> Path:
        return self.reports / "eval_report.html"

    @property
    def previous_report(self) -> Path:
        return self.reports / "previous"

    @property
    def kept_figures(self) -> Path:
        return self.state / "figures.zip"

    @property
    def trigger(self) -> Path:
        return self.state / "trigger.txt"

    @property
    def backups(self) -> Path:
        return self.state / "earlier"

    @property
    def batches(self) -> Path:
        """The latest run's batches: the list of each one's jobs, and a marker once it is done."""
        return self.state / "batches"

    def job_file(self, kind: str, rule: str, name: str = "") -> Path:
        """Name one job's file among the `logs`, `receipts`, `locks` or `errors`."""
        return self.state / kind / (f"{rule}.{name}.txt" if name else f"{rule}.txt")
