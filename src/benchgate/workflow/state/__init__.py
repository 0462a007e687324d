"""Which outputs are current, and keeping their folder consistent, where Snakemake's own records and lock fall short."""
