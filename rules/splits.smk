rule check_splits:
    """Look for leaks between every pair of one dataset's splits."""
    input:
        # The gold files of this dataset and of those beside it.
        files=bench.files("check_splits"),
        searches=bench.corpus_results("check_splits"),
    output:
        findings="results/leakage/{dataset}.json",
        rows="results/leakage/{dataset}.rows.csv",
        leaked=".benchgate/leaked/{dataset}.npz",
    log:
        ".benchgate/logs/check_splits.{dataset}.txt",
    wildcard_constraints:
        dataset=bench.one_of(bench.datasets),
    conda:
        "environment.yaml"
    resources:
        mem_mb=bench.memory("check_splits"),
        runtime=bench.minutes("check_splits"),
    params:
        script=bench.script("scripts/check_splits.py"),
    shell:
        "exec {params.script:q} --results {input.searches:q} >{log:q} 2>&1"


rule check_contracts:
    """Compare what models say they saw with what each task allows."""
    input:
        # The gold files of tasks that have `inputs`.
        files=bench.files("check_contracts"),
    output:
        ".benchgate/contracts.json",
    log:
        ".benchgate/logs/check_contracts.txt",
    conda:
        "environment.yaml"
    resources:
        mem_mb=bench.memory("check_contracts"),
        runtime=bench.minutes("check_contracts"),
    params:
        script=bench.script("scripts/check_contracts.py"),
    shell:
        "exec {params.script:q} >{log:q} 2>&1"


rule write_view:
    """Write one task's allowed fields under opaque keys, with no test labels, to results/views/{task}/."""
    input:
        # The gold files and the view secret.
        files=bench.files("write_view"),
    output:
        # Which files a view has depends on the data, so a marker stands for them.
        touch(".benchgate/markers/write_view.{task}.txt"),
    log:
        ".benchgate/logs/write_view.{task}.txt",
    wildcard_constraints:
        task=bench.one_of(bench.views),
    conda:
        "environment.yaml"
    resources:
        mem_mb=bench.memory("write_view"),
        runtime=bench.minutes("write_view"),
    params:
        script=bench.script("scripts/write_view.py"),
    shell:
        "exec {params.script:q} >{log:q} 2>&1"


rule views:
    """Write the released input view of each task that has a field contract. Needs no predictions."""
    input:
        expand(".benchgate/markers/write_view.{task}.txt", task=bench.views),
