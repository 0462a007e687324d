"""Render the report with its figures and tables, and put it in place once it is whole."""

from pathlib import Path

from benchgate.report.build import write_report
from benchgate.workflow.state.outputs import publish_report, staging_folder
from benchgate.workflow.step import Step, perform
from benchgate.workflow.stored import read_evaluation


def render_report(step: Step) -> list[Path]:
    staging = staging_folder(step.layout)
    evaluation = read_evaluation(step.plan, step.layout)
    staged = write_report(evaluation, staging, threads=step.threads, kept=step.layout.kept_figures)
    return publish_report(step.layout, step.identity, staging, staged)


if __name__ == "__main__":
    perform(render_report)
