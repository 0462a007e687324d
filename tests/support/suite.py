"""A synthetic suite of small tasks. `a` and `b` take their rows from one file; the others each have their own."""

from support.scenario import LABELS, Scenario, write_csv


class Suite(Scenario):
    def __init__(self, folder, tasks="abcd"):
        super().__init__(folder, test=40)
        self.plan |= {"datasets": {}, "tasks": [], "gates": []}
        self.gold, self.predictions, self.own_gold = [], {}, {}
        for name in tasks:
            self.add(name)

    def add(self, name):
        rows = [{"id": f"{name}{row}", "subject": name, "label": self.rng.choice(LABELS)} for row in range(40)]
        if name in ("a", "b"):
            self.gold += rows
            file = {"path": "gold.csv", "where": {"subject": name}}
        else:
            self.own_gold[name] = rows
            file = f"gold/{name}.csv"
        self.plan["datasets"][name] = {"file": file}
        self.plan["tasks"].append({"id": name, "dataset": name, "target": "label", "metrics": ["accuracy"]})
        for model, right in (("base", 0.4), ("good", 0.8)):
            self.predictions[model, name] = [
                {"id": row["id"], "prediction": row["label"] if self.rng.random() < right else self.rng.choice(LABELS)}
                for row in rows
            ]

    def write(self):
        for name, rows in self.own_gold.items():
            write_csv(self.folder / f"gold/{name}.csv", rows)
        return super().write()
