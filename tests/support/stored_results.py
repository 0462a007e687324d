"""Results as flat mappings, to compare with stored ones."""

import json

from benchgate.core.storage import json_text


def by_file(evaluation):
    documents = {
        "gap.json": evaluation.gap,
        "validate_report.json": evaluation.validation,
        "manifest.json": evaluation.manifest,
        "scorecard.json": evaluation.scorecard,
        **{f"scorecards/{model}.json": card for model, card in evaluation.scorecards.items()},
        **{f"leakage/{name}.json": result for name, result in evaluation.leakage.items()},
        **{f"tasks/{task}/metrics.json": result for task, result in evaluation.tasks.items()},
    }
    return {name: json.loads(json_text(document)) for name, document in documents.items()}


def leaves(node, place=()):
    children = node.items() if isinstance(node, dict) else enumerate(node) if isinstance(node, list) else None
    if children is None:
        return {place: node}
    return {where: leaf for key, child in children for where, leaf in leaves(child, (*place, key)).items()}
