"""Know the other names of the built-in metrics, and tell a misspelt name from another metric's."""

import re
import unicodedata
from collections.abc import Iterable
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import groupby

_SEPARATORS = re.compile(r"[\s_-]+")
_TREC_EVAL = re.compile(r"(ndcg_cut|map_cut|p|recall|success)[_.](\d+)")
_LONGEST_ACRONYM = 5

# Only names for the very same number belong here. Any of them may also end in `_score`, as scikit-learn's do.
ALIASES = {
    "accuracy": ("acc",),
    "balanced_accuracy": ("balanced_acc", "bal_acc", "bal_accuracy", "bacc"),
    "macro_f1": ("f1_macro",),
    "micro_f1": ("f1_micro",),
    "weighted_f1": ("f1_weighted",),
    "macro_precision": ("precision_macro",),
    "macro_recall": ("recall_macro",),
    "precision": ("ppv",),
    "recall": ("sensitivity", "tpr"),
    "specificity": ("tnr",),
    "npv": ("negative_predictive_value",),
    "mcc": ("matthews_corrcoef", "matthews_correlation"),
    "kappa": ("cohen_kappa", "cohens_kappa"),
    "auc": ("roc_auc", "auc_roc", "auroc", "area_under_roc"),
    "average_precision": ("ap", "pr_auc", "auc_pr", "auprc", "aupr"),
    "brier": ("brier_score_loss",),
    "log_loss": ("cross_entropy", "nll"),
    "ece": ("expected_calibration_error",),
    "mae": ("mean_absolute_error",),
    "rmse": ("root_mean_squared_error",),
    "median_error": ("median_absolute_error", "medae"),
    "r2": ("r_squared",),
    "pearson": ("pearson_r",),
    "spearman": ("spearman_r", "spearman_rho"),
    "r@K": ("hit@K", "hits@K", "hit_rate@K", "success@K"),
    "map": ("mean_average_precision",),
    "median_rank": ("medr",),
    "p@K": ("precision@K",),
    "mrr": ("recip_rank", "mean_reciprocal_rank", "rr"),
    "mrr@K": ("rr@K",),
    "ndcg@K": ("ndcg_cut@K",),
    "map@K": ("map_cut@K",),
    "wer": ("word_error_rate",),
    "cer": ("character_error_rate",),
    "bleu": ("sacrebleu",),
    "exact_match": ("em",),
}


@lru_cache(maxsize=2**10)
def folded(name: str) -> str:
    """Drop what never tells two metrics apart: letter case, and how words are joined."""
    return _SEPARATORS.sub("", unicodedata.normalize("NFKC", name).casefold())


_MEANINGS = {folded(alias): name for name, aliases in ALIASES.items() for alias in aliases}


def unaliased(name: str) -> str:
    """Fold a name, and replace an alias by the built-in name that it stands for."""
    if trec := _TREC_EVAL.fullmatch(name.casefold()):
        name = f"{trec[1]}@{trec[2]}"
    family, at, cutoff = folded(name).partition("@")
    family = family.removesuffix("score")
    return folded(_MEANINGS.get(f"{family}@k" if at else family, family)).removesuffix("@k") + at + cutoff


def misspelt(written: str, names: Iterable[str]) -> str | None:
    """Return the one name of which `written` is a slip of the fingers, if there is one."""
    found = [name for name in names if _is_slip(written, name)]
    return found[0] if len(found) == 1 else None


def _is_slip(written: str, name: str) -> bool:
    # One letter turns an acronym into another metric's (mae, mse, mape), and one word a longer name (micro, macro).
    is_acronym = len(name.partition("@")[0]) <= _LONGEST_ACRONYM
    ours, theirs = (re.split(r"[\s_.@-]+", each.casefold()) for each in (name, written))
    return len(ours) == len(theirs) and all(
        word == right or _is_mistyped(word, right, is_acronym) for word, right in zip(theirs, ours, strict=True)
    )


def _is_mistyped(word: str, right: str, is_acronym: bool) -> bool:
    if word[:1] != right[:1] or re.findall(r"\d", word) != re.findall(r"\d", right):
        return False
    swapped = (right[:at] + right[at + 1] + right[at] + right[at + 2 :] for at in range(len(right) - 1))
    doubled = len(word) > 3 and [letter for letter, _ in groupby(word)] == [letter for letter, _ in groupby(right)]
    return word in swapped or doubled or (not is_acronym and SequenceMatcher(None, word, right).ratio() > 0.8)
