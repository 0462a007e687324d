rule score_task:
    """Compute one task's metrics, intervals and paired comparisons, for all its models."""
    input:
        # The task's gold and prediction files, the view secret and the plugins.
        files=bench.files("score_task"),
        leaked=lambda wildcards: f".benchgate/leaked/{bench.dataset_of(wildcards.task)}.npz",
    output:
        metrics="results/tasks/{task}/metrics.json",
        replicates="results/tasks/{task}/replicates.bin",
    log:
        ".benchgate/logs/score_task.{task}.txt",
    wildcard_constraints:
        task=bench.one_of(bench.tasks),
    conda:
        "environment.yaml"
    threads: bench.threads("score_task")
    resources:
        mem_mb=bench.memory("score_task"),
        runtime=bench.minutes("score_task"),
    params:
        script=bench.script("scripts/score_task.py"),
    shell:
        "exec {params.script:q} --threads={threads} --results {input.leaked:q} >{log:q} 2>&1"
