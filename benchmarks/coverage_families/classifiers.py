"""Classifiers at an operating point, their agreement with gold, and their calibration."""

from dataclasses import replace

import numpy as np
from coverage_data import Draw, class_scores, equal, labels, layout, normal, scores
from coverage_percentiles import covers, rejects
from scipy.special import expit, ndtr, ndtri

from benchgate.tasks.classification.answers import LabelAnswers


def with_keys(population, **keys):
    def changed(rng, scale):
        draw = population(rng, scale)
        return replace(draw, models=[[replace(run, **keys) for run in runs] for runs in draw.models])

    return changed


def screening(rows, accuracy=(0.9,), **keys):
    """One item in twenty is positive."""
    return with_keys(labels(rows, 2, accuracy, zipf=4.25, **keys), positive=1)


def risks(rows, *, slope=1.0, shift=0.0, icc=0.0, folds=0, blind=False):
    """The true log odds are `shift` + `slope` times the model's. A `blind` second model states the prevalence."""

    def population(rng, scale):
        n, clusters = layout(rows, rng, scale)
        stated = 1.5 * normal(rng, n, clusters, icc)
        gold = (ndtr(normal(rng, n, clusters, icc)) < expit(shift + slope * stated)).astype(np.int32)
        first = LabelAnswers(classes=("0", "1"), gold=gold, scores=expit(stated), are_probabilities=True, positive=1)
        models = [[first], *[[replace(first, scores=np.full(n, 0.5))]] * blind]
        return Draw(models, clusters, folds=np.arange(n, dtype=np.int32) % folds if folds else None)

    return population


def sensitivity(name, rows, positives, auc, specificity, **keys):
    truth = ndtr(ndtri(auc) * np.sqrt(2) - ndtri(specificity))
    return covers(name, "sensitivity_at", scores(rows, positives, [auc], **keys), truth, specificity=specificity)


DESIGNS = [
    covers("Precision, 15 positives", "precision", screening(300, [0.97])),
    covers("Recall 0.9, 15 positives", "recall", screening(300), 0.9),
    covers("Recall 0.9, 30 positives in 60 clusters", "recall", screening(equal(60, 10), icc=0.5), 0.9),
    covers("Recall 0.9, 15 positives, 3 runs", "recall", screening(300, runs=3, alike=0.9), 0.9),
    covers("Specificity 0.99, 15 clusters", "specificity", screening(equal(15, 20), [0.99], icc=0.3), 0.99),
    covers("F1, 15 positives", "f1", screening(300, [0.97])),
    covers("Macro precision, 20 Zipf(1) classes, n = 500", "macro_precision", labels(500, 20, zipf=1)),
    covers("Macro recall, 20 Zipf(1) classes, n = 500", "macro_recall", labels(500, 20, zipf=1), 0.8),
    sensitivity("Sensitivity at 0.9, 40 positives of 113", 113, 0.36, 0.75, 0.9),
    sensitivity("Sensitivity at 0.9, AUC 0.98, 15 positives", 300, 0.05, 0.98, 0.9),
    sensitivity("Sensitivity at 0.99, 200 negatives", 400, 0.5, 0.9, 0.99),
    sensitivity("Sensitivity at 0.99, 50 negatives", 150, 0.67, 0.9, 0.99),
    sensitivity("Sensitivity at 0.8, 20 clusters", equal(20, 20), 0.3, 0.85, 0.8, icc=0.3),
    covers("Kappa, 3 classes, n = 50", "kappa", labels(50, 3), 0.7),
    covers("Kappa, 15 positives", "kappa", screening(300, [0.99])),
    covers("Quadratic kappa, 5 grades, n = 100", "kappa", labels(100, 5, [0.9]), weighting="quadratic"),
    covers("Linear kappa, 5 grades, 15 clusters", "kappa", labels(equal(15, 20), 5, icc=0.3), weighting="linear"),
    covers("ECE 0, n = 500", "ece", risks(500), 0),
    covers("ECE 0, n = 100", "ece", risks(100), 0),
    covers("ECE 0, 20 clusters", "ece", risks(equal(20, 25), icc=0.3), 0),
    covers("ECE 0, 5 folds, n = 500", "ece", risks(500, folds=5), 0),
    covers("ECE 0.05, n = 500", "ece", risks(500, slope=0.72)),
    covers("ECE 0.17, n = 2,000", "ece", risks(2000, shift=1)),
    covers("ECE 0.17, 20 clusters", "ece", risks(equal(20, 25), shift=1, icc=0.3)),
    covers("ECE 0 of the top class, n = 500", "ece", class_scores(500, 5, 3), 0),
    covers("Calibration slope 1, n = 100", "calibration_slope", risks(100), 1),
    covers("Calibration slope 0.6, 20 clusters", "calibration_slope", risks(equal(20, 15), slope=0.6, icc=0.3), 0.6),
    rejects("Equal recalls, 15 positives", "recall", screening(300, [0.9, 0.9])),
    rejects("Equal sensitivities at 0.9, n = 200", "sensitivity_at", scores(200, 0.3, [0.85] * 2), specificity=0.9),
    rejects("Equal ECEs of a sharp and a blind model", "ece", risks(500, blind=True)),
]
