rule measure_gap:
    """Compute OOD-avg, the sim-to-real gap and the overall ranks."""
    input:
        # The plugins.
        files=bench.files("measure_gap"),
        replicates=bench.unbatched(REPLICATES),
        batches=bench.batches,
    output:
        "results/gap.json",
    log:
        ".benchgate/logs/measure_gap.txt",
    conda:
        "environment.yaml"
    resources:
        mem_mb=bench.memory("measure_gap"),
        runtime=bench.minutes("measure_gap"),
    params:
        script=bench.script("scripts/measure_gap.py"),
        batched=bench.batched(REPLICATES),
    shell:
        "exec {params.script:q} --results {params.batched:q} {input.replicates:q} >{log:q} 2>&1"
