from support.type_cases import Case, column


def item(rng, name):
    ranked = enumerate(rng.permutation(4), 1)
    gold = [{"query": name, "candidate": f"{name}-0", "relevance": 1}]
    return gold, [{"query": name, "candidate": f"{name}-{candidate}", "rank": rank} for rank, candidate in ranked]


def mrr(gold, predicted):
    return sum(1 / row["rank"] for row in predicted if row["candidate"].endswith("-0")) / len(gold)


def lists(gold, predicted):
    candidates = column(predicted, "candidate")
    return column(gold, "candidate"), [candidates[start : start + 4] for start in range(0, len(candidates), 4)]


CASE = Case({"metrics": ["mrr"]}, item, mrr, lists)
