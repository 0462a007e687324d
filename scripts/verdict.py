"""Print the decision, and fail if it is `restricted` or, with --release, anything but `pass`."""

import sys

from benchgate.plan import load_plan
from benchgate.workflow.layout import Layout
from benchgate.workflow.state.run import Run
from benchgate.workflow.step import script_parser
from benchgate.workflow.verdict import NO_DECISION, read_verdict

if __name__ == "__main__":
    parser = script_parser(__doc__)
    parser.add_argument("--release", action="store_true")
    arguments = parser.parse_args()
    run = Run(load_plan(arguments.plan), Layout(arguments.folder), arguments.code)
    # Options such as --allowed-rules let Snakemake come here past outdated results.
    if not run.is_current(run.job("render_report")):
        sys.exit(NO_DECISION)
    verdict = read_verdict(run.layout)
    print(f"\n{verdict.text}\n")
    sys.exit(verdict.decision != "pass" if arguments.release else verdict.decision == "restricted")
