"""The problems that `runner` reports: cause, fix and private detail."""

from plainfit.core.problems import ProblemCode


class ClusterProblem(ProblemCode):
    """A cluster that is unreachable or inconsistent."""

    INVALID_SCHEDULER_ADDRESS = (
        "{address!r} is not a scheduler's address.",
        "write it like tcp://scheduler:8786.",
    )
    WORKERS_KILLED = "several workers died while running it.", "give each worker more memory."
    SCHEDULER_UNREACHABLE = (
        "no Dask scheduler answers at {address}.",
        "start one with `dask scheduler`, or correct the address.",
        "{error}",
    )
    NO_WORKERS = (
        "the scheduler has had no workers for {timeout} seconds.",
        "start some with `dask worker {address}`.",
    )
    INCONSISTENT_FILES = (
        "{differing_node} finds {difference} {name}, unlike {reference_node}.",
        "keep it on a disk that every machine has at the same path.",
        "The path is {full_path}.",
    )
    CLUSTER_FAILED = (
        "the cluster failed ({error_type}).",
        "check that the scheduler at {address} is still running.",
        "{error}",
    )
    MISSING_DASK = (
        "it needs Dask distributed, which is not installed.",
        'in your clone of plainfit, run: pip install ".[cluster]"',
    )
    VERSION_MISMATCH = (
        "{node} has {installed}, and this machine has {expected_version}.",
        "install the same version on the scheduler and every worker, and restart them.",
    )


class RunnerProblem(ProblemCode):
    """An invalid argument, a failed process, or an unusable output directory."""

    UNKNOWN_FORMAT = "there is no format {name!r}.", "{choices:suggest {name}}"
    FORMATS_WITH_FILE = (
        "{name!r} is one file, but `formats` is {formats!r}.",
        "leave `formats` out, or pass a directory.",
    )
    UNKNOWN_TABLE_FILE = (
        "a CSV file holds one table, and {name!r} names none.",
        'name it one of {choices}, or pass a directory with `formats="csv"`.',
    )
    LOCK_TIMEOUT = (
        "another run has held this folder for over {minutes} minutes.",
        "end that run if it is stuck.",
    )
    INVALID_CONFIG_NAME = "the config's name cannot name a directory.", "rename it."
    FOREIGN_FILE = (
        "plainfit did not write this file, and will not replace it.",
        "move or rename it, or choose another directory.",
    )
    DAMAGED_STORED_FILE = "it is damaged.", "run the config again."
    MODEL_NOT_CHOSEN = "it has several models.", "add --model, with one of {model_names:list}."
    NO_STORED_RUN = (
        "{path} holds no run of it.",
        "run it first, or give the --out that it was run with.",
    )
    STORED_RESULTS_UNREADABLE = "it cannot be read.", "run the config again."
    PDF_WORKER_DIED = (
        "the process that lays out the PDF {reason}.",
        "check that the machine has memory to spare.",
    )
    WORKER_DIED = "its worker {reason}.", "if memory ran out, use fewer --jobs."
    NO_CONFIGS = (
        "this folder has no configs in it.",
        "name a config, or a folder that holds .yaml files.",
    )
    UNKNOWN_FRAME_NAME = "the config has no dataset {name!r}.", "{choices:suggest {name}}"
    NOT_DATAFRAME = (
        "the data must be a pandas DataFrame, not {type_name}.",
        "convert it, or name a file in a config.",
    )
    OUTPUT_DENIED = (
        "the output cannot be written: {reason}.",
        "close any program that has it open, and check that you may write to it.",
    )
    DISK_FULL = (
        "the output cannot be written: {reason}.",
        "free some disk space, or lower `history.keep`.",
    )
    OUTPUT_UNWRITABLE = (
        "the output cannot be written: {reason}.",
        "check that the path is a writable directory, and that its disk has free space.",
    )
    OWNED_BY_OTHER_CONFIG = (
        "the output directory holds the reports of another config of this name.",
        "rename one of them, or give each its own directory.",
        "{full_path} belongs to {owner_path}.",
    )
    OWNED_BY_UNKNOWN_CONFIG = (
        "the output directory holds the reports of another config of this name.",
        "rename one of them, or give each its own directory.",
        "If the config has only moved, delete {full_path}.",
    )
