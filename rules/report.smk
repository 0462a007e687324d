rule record_manifest:
    """Record the hashes, seeds and versions behind the results."""
    input:
        # The plan and every file that it names.
        files=bench.files("record_manifest"),
        gap="results/gap.json",
        scorecard="results/scorecard.json",
    output:
        "results/manifest.json",
    log:
        ".benchgate/logs/record_manifest.txt",
    conda:
        "environment.yaml"
    resources:
        mem_mb=bench.memory("record_manifest"),
        runtime=bench.minutes("record_manifest"),
    params:
        script=bench.script("scripts/record_manifest.py"),
    shell:
        "exec {params.script:q} --results {input.gap:q} {input.scorecard:q} >{log:q} 2>&1"


rule render_report:
    """Write the report, with its figures and tables."""
    input:
        # The plugins.
        files=bench.files("render_report"),
        leakage=bench.unbatched(LEAKAGE),
        metrics=bench.unbatched(METRICS),
        batches=bench.batches,
        gap="results/gap.json",
        validation="results/validate_report.json",
        scorecards=expand("results/scorecards/{model}.json", model=bench.models),
        manifest="results/manifest.json",
    output:
        markdown="reports/eval_report.md",
        html=report("reports/eval_report.html", category="Evaluation"),
    log:
        ".benchgate/logs/render_report.txt",
    conda:
        "environment.yaml"
    threads: bench.threads("render_report")
    resources:
        mem_mb=bench.memory("render_report"),
        runtime=bench.minutes("render_report"),
    params:
        script=bench.script("scripts/render_report.py"),
        batched=bench.batched(LEAKAGE + METRICS),
    shell:
        "exec {params.script:q} --threads={threads} --results {params.batched:q} {input.leakage:q} {input.metrics:q}"
        " {input.gap:q} {input.validation:q} {input.scorecards:q} {input.manifest:q} >{log:q} 2>&1"


rule evaluate:
    """Make everything up to the report, whatever the decision."""
    input:
        "reports/eval_report.md",
        "reports/eval_report.html",
