"""How much one entry may hold. Litter that is skipped counts only towards the archive's limits."""

MEGABYTE = 1024 * 1024

MAX_BYTES = 64 * MEGABYTE
MAX_FILES = 5000
MAX_DEPTH = 32
MAX_PATH_BYTES = 512

# Room for a stray virtual environment beside the bot.
MAX_ARCHIVE_BYTES = 512 * MEGABYTE
MAX_ARCHIVE_INDEX_BYTES = 8 * MEGABYTE
