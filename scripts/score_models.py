"""Write every model's scorecard."""

from pathlib import Path

from benchgate.core.storage import file_name, write_json
from benchgate.scoring.decision.scorecard import build_scorecard
from benchgate.scoring.decision.standard import standard_scorecard
from benchgate.scoring.results import Validation, read_result
from benchgate.workflow.step import Step, perform
from benchgate.workflow.stored import read_replicates


def score_models(step: Step) -> list[Path]:
    plan, layout = step.plan, step.layout
    samples, validation = read_replicates(plan, layout), read_result(Validation, layout.validation)
    cards = {model.id: build_scorecard(plan, samples, validation, model.id) for model in plan.models}
    documents: dict[Path, object] = {layout.scorecard(file_name(model)): card for model, card in cards.items()}
    documents[layout.candidate_scorecard] = cards[plan.candidate]
    if plan.compliance == "strict":
        documents[layout.standard_scorecard] = standard_scorecard(plan, cards[plan.candidate])
    for path, document in documents.items():
        write_json(path, document)
    return list(documents)


if __name__ == "__main__":
    perform(score_models)
