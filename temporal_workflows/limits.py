"""The stated limits. `docs/limits.md` lists them for users."""

KB = 1024
MB = 1024 * KB

NODES = 2_000
EDGES = 20_000
NESTING = 16

EXECUTIONS = 5_000
HISTORY_EVENTS = 40_000
HISTORY_BYTES = 40 * MB
CLEANUP_SECONDS = 600

OUTPUTS_BYTES = 256 * KB
OUTPUTS = 100
OUTPUT_BYTES = 32 * KB
# For a plan's list of what it destroys. It still fits in one argument.
PLAN_TEXT_BYTES = 112 * KB
INPUTS_BYTES = 256 * KB
ARGUMENT_BYTES = 120 * KB
RESULT_BYTES = 256 * KB
# Less than a result, which also holds the headers.
RESPONSE_BYTES = 240 * KB
BODY_BYTES = 10 * MB
JSON_DEPTH = 64
# Less than a request body, which holds it as a JSON string.
PROJECT_FILE_BYTES = 8 * MB
PROJECT_FILE_VALUES = 500_000
PROJECT_FILE_DEPTH = 128
PLAN_BYTES = 32 * MB
LOG_BYTES = 1024 * MB
# These are for large disks, and shrink with a small one.
DISK_RESERVE_BYTES = 1024 * MB
DATABASE_RESERVE_BYTES = 16 * MB
FREE_OF_LOGS_BYTES = 256 * MB
GIT_STALL_SECONDS = 60

APPROVERS = 200
# A full quorum with the longest comments still fits in a node's result.
QUORUM = 20
COMMENT_LENGTH = 2_000
SIGNAL_REFUSALS = 100

SIMULATION_SECONDS = 30

EXPRESSION_LENGTH = 4_096
MACRO_NESTING = 3
EXPRESSION_SECONDS = 5
EXPRESSION_MEMORY = 1024 * MB

# Ten years. Longer waits are typing mistakes, and overflow dates and timers.
SECONDS = 10 * 365 * 86_400
