"""Sizes past which a file is refused. Each is far above real use; docs/limits.md lists them."""

MIB = 1 << 20

LINE_BYTES = 8 * MIB
COLUMNS = 5_000
METRICS_PER_RUN = 10_000
SERIES_PER_RUN = 500_000  # 4,096 ranks of over 100 metrics each
RUNS_PER_STORE = 100_000
FOLDER_DEPTH = 64
CONFIG_BYTES = 4 * MIB
CONFIG_NESTING = 32
CONFIG_VALUES = 100_000  # counted after YAML aliases are expanded
SAVED_BYTES = 2 * MIB  # of a history or of results that pickle or numpy saved
PICKLE_OPCODES = 50_000  # the Trainer's arguments take about 600
DOCUMENT_BYTES = 256 * MIB  # a JSON file that has to be parsed whole
DECOMPRESSED_BYTES = 16_384 * MIB
DECOMPRESSION_RATIO = 200  # applies once the first 64 MiB are out
EXAMPLE_BYTES = 256 * MIB  # a file of outputs or references
EXAMPLES = 100_000  # in one test set
NOTE_BYTES = 1 * MIB
IMAGE_BYTES = 5 * MIB
PROBLEMS_PER_CODE = 20  # listed for one file; the rest are counted
PATTERN_SECONDS = 0.5  # of CPU time, for a pattern of the user's on one line
PATTERN_MEAN_SECONDS = 0.02
CACHE_BYTES = 2_048 * MIB
