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


rule score_batch:
    """Do the work of check_splits and score_task for many small tasks, in one process."""
    input:
        bench.batch_inputs,
    output:
        # A failed job loses its outputs. With a marker in their place, one bad file costs no other task its result.
        touch(".benchgate/batches/{batch}.done"),
    log:
        ".benchgate/logs/score_batch.{batch}.txt",
    conda:
        "environment.yaml"
    resources:
        mem_mb=bench.memory("score_batch"),
        runtime=bench.minutes("score_batch"),
    params:
        script=bench.script("scripts/score_batch.py"),
        tasks=bench.batch_tasks,
    message:
        "score_batch {wildcards.batch}: {params.tasks}"
    shell:
        "exec {params.script:q} >{log:q} 2>&1"
