rule validate:
    """Decide whether the evaluation can be trusted: leaks, the field contract, and G1 to G8."""
    input:
        # The files that have a `sha256`, and the plugins.
        files=bench.files("validate"),
        leakage=bench.unbatched(LEAKAGE),
        metrics=bench.unbatched(METRICS),
        batches=bench.batches,
        contracts=".benchgate/contracts.json" if bench.plan.contracted_tasks else [],
    output:
        "results/validate_report.json",
    log:
        ".benchgate/logs/validate.txt",
    conda:
        "environment.yaml"
    resources:
        mem_mb=bench.memory("validate"),
        runtime=bench.minutes("validate"),
    params:
        script=bench.script("scripts/validate.py"),
        batched=bench.batched(LEAKAGE + METRICS),
    shell:
        "exec {params.script:q} --results {params.batched:q} {input.leakage:q} {input.metrics:q} {input.contracts:q}"
        " >{log:q} 2>&1"


rule score_models:
    """Compute Q, the gates and the decision, for every model."""
    input:
        # The plugins.
        files=bench.files("score_models"),
        replicates=bench.unbatched(REPLICATES),
        batches=bench.batches,
        validation="results/validate_report.json",
    output:
        candidate="results/scorecard.json",
        models=expand("results/scorecards/{model}.json", model=bench.models),
        standard="results/scorecard.standard.json" if bench.plan.compliance == "strict" else [],
    log:
        ".benchgate/logs/score_models.txt",
    conda:
        "environment.yaml"
    resources:
        mem_mb=bench.memory("score_models"),
        runtime=bench.minutes("score_models"),
    params:
        script=bench.script("scripts/score_models.py"),
        batched=bench.batched(REPLICATES),
    shell:
        "exec {params.script:q} --results {params.batched:q} {input.replicates:q} {input.validation:q} >{log:q} 2>&1"
