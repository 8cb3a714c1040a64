"""How much KNN Lab accepts. Past a limit it refuses before doing the work."""

MAX_FILE_BYTES = 500 * 2**20
MAX_UNPACKED_BYTES = 2**30
MAX_ROWS = 2_000_000
MAX_FEATURES = 200_000
MAX_CELLS = 200_000_000
MAX_ONE_HOT_COLUMNS = 5_000
MAX_CLASSES = 1_000
MAX_MAGNITUDE = 1e302  # so that a sum of differences over MAX_FEATURES still fits in a float64

MAX_LABEL = 1e100  # so that sums of squared errors do too
MAX_EDITED_POINTS = 5_000
MAX_TYPED_CHARACTERS = 20_000
MAX_LINK_CHARACTERS = 30_000
MAX_LINK_UNPACKED_BYTES = 300_000
