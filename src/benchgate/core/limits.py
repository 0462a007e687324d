"""Set the sizes past which input is refused at once. Each is far above real use; docs/inputs.md lists them."""

MAX_ROWS = 200_000_000
MAX_COLUMNS = 100_000
MAX_CELL_BYTES = 16 * 2**20
MAX_CLASSES = 100_000
MAX_ITEMS_BY_CLASSES = 4_000_000_000
MAX_DECOMPRESSED_BYTES = 8 * 2**30
FREE_EXPANSION_BYTES = 256 * 2**20  # the memory that a file of any size may take
MAX_EXPANSION_RATIO = 250  # and beyond that, for each of its bytes
MAX_LINE_BYTES = 20 * 2**20
MAX_LOG_RECORD_BYTES = 128 * 2**20  # one sample of a log, with its whole transcript
MAX_NESTING = 64
MAX_PLAN_BYTES = 16 * 2**20
MAX_PLAN_ALIASED_NODES = 100_000
MAX_REPLICATES = 10_000_000
MAX_SLICES = 500
MAX_SPLITS = 100  # every pair of them is checked for leaks
