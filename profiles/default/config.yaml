# Snakemake applies this to every run, on top of --profile, so it must not set cores or resources.
keep-going: true
show-failed-logs: true
rerun-incomplete: true
# benchgate judges by content what is out of date, and tells Snakemake through the time of a trigger file.
rerun-triggers: mtime
# benchgate holds a lock of its own, which a crash cannot leave behind.
nolock: true
scheduler: greedy
# All but `source-cache`, which Snakemake would keep in the home folder. That may be read-only.
shared-fs-usage: [persistence, input-output, software-deployment, sources, storage-local-copies, software-deployment-cache]
