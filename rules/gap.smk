rule measure_gap:
    """Compute OOD-avg, the sim-to-real gap and the overall ranks."""
    input:
        # The plugins.
        files=bench.files("measure_gap"),
        replicates=expand("results/tasks/{task}/replicates.bin", task=bench.tasks),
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
    shell:
        "exec {params.script:q} --results {input.replicates:q} >{log:q} 2>&1"
