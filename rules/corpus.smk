rule index_items:
    """Index the scored texts of the datasets that name one training corpus."""
    input:
        # The gold files of those datasets.
        files=bench.files("index_items"),
    output:
        ".benchgate/corpus/{corpus}.npz",
    log:
        ".benchgate/logs/index_items.{corpus}.txt",
    wildcard_constraints:
        corpus="[0-9a-f]+",
    conda:
        "environment.yaml"
    resources:
        mem_mb=bench.memory("index_items"),
        runtime=bench.minutes("index_items"),
    params:
        script=bench.script("scripts/index_items.py"),
    shell:
        "exec {params.script:q} >{log:q} 2>&1"


rule scan_corpus:
    """Search one shard of a training corpus, or a batch of small ones, for the scored texts."""
    input:
        # The shards.
        files=bench.files("scan_corpus"),
        earlier=bench.corpus_results("scan_corpus"),
    output:
        ".benchgate/corpus/{shards}.json",
    log:
        ".benchgate/logs/scan_corpus.{shards}.txt",
    wildcard_constraints:
        shards="[0-9a-f]+-[0-9a-f]+",
    conda:
        "environment.yaml"
    resources:
        mem_mb=bench.memory("scan_corpus"),
        runtime=bench.minutes("scan_corpus"),
    params:
        script=bench.script("scripts/scan_corpus.py"),
    shell:
        "exec {params.script:q} --results {input.earlier:q} >{log:q} 2>&1"
