from benchgate.workflow.layout import HOME
from benchgate.workflow.pipeline import Pipeline


configfile: HOME / "config" / "config.yaml"


# The plan that `config["plan"]` names. In a rule, `bench.files` stands for the user's files that the job may read.
bench = Pipeline(workflow, config)

LEAKAGE = expand("results/leakage/{dataset}.json", dataset=bench.datasets)
METRICS = expand("results/tasks/{task}/metrics.json", task=bench.tasks)
REPLICATES = expand("results/tasks/{task}/replicates.bin", task=bench.tasks)


include: "rules/corpus.smk"
include: "rules/splits.smk"
include: "rules/metrics.smk"
include: "rules/gap.smk"
include: "rules/scorecard.smk"
include: "rules/report.smk"


onstart:
    bench.start()


onsuccess:
    bench.finish()


onerror:
    bench.finish()
    bench.explain_failure()


# `benchgate run` ends with the decision itself.
VERDICT_TO = ">" if config.get("verdict") == "log" else "| tee"


rule all:
    """Print the decision, and fail if it is `restricted`. The report is written first, whatever it says."""
    default_target: True
    input:
        rules.evaluate.input,
        "results/scorecard.json",
    log:
        ".benchgate/logs/verdict.txt",
    retries: 0
    localrule: True
    conda:
        "rules/environment.yaml"
    params:
        script=bench.script("scripts/verdict.py"),
        options=[],
    shell:
        f"{{params.script:q}} {{params.options}} {VERDICT_TO} {{log:q}}"


use rule all as release with:
    default_target: False
    localrule: True
    params:
        script=bench.script("scripts/verdict.py"),
        options="--release",
