"""The problems that `runner.scheduling` reports: cause, fix and private detail."""

from plainfit.core.problems import ProblemCode


class ScheduleProblem(ProblemCode):
    """A schedule that cannot be written, or a step of a scheduled job that fails."""

    VARIABLE_IN_PATH = (
        "Task Scheduler would expand {variable} in {text!r} as a variable.",
        "rename it.",
    )
    UNKNOWN_SCHEDULER = "there is no scheduler {scheduler!r}.", "{choices:suggest {scheduler}}"
    UNQUOTABLE_PATH = "a scheduler cannot be given the path {argument!r}.", "rename it."
    GIT_FAILED = (
        "`git {command}` failed: {message}",
        "correct that error, then run the workflow again.",
    )
    HISTORY_DELETED = (
        "{history} is now empty, so {ref} was not replaced.",
        "remove the workflow step that deletes it.",
    )
    SHALLOW_CHECKOUT = (
        "the checkout is shallow, so the ages of its files are unknown.",
        "set `fetch-depth: 0` on actions/checkout.",
    )
    CONFIGS_IN_OUTPUT = (
        "the workflow would store and upload the configs in {output_directory}.",
        "choose a directory of its own.",
    )
    OUTSIDE_REPOSITORY = (
        "{path} lies outside {root}.",
        "keep the configs and --out in the repository, and run this from inside it.",
    )
    PUBLIC_REPOSITORY = (
        "the repository is public, so anyone could read the reports and fetch {ref}.",
        "make the repository private, or set the repository variable PLAINFIT_ALLOW_PUBLIC to "
        "true to publish them.",
    )
    EMPTY_CACHE = (
        "the newest cache holds no history.",
        "delete it under Actions > Caches and run again, to import the one before it.",
    )
    GH_FAILED = (
        "`gh {command}` failed: {message}",
        "check the workflow's `permissions`, then run it again.",
    )
    INVALID_ASSIGNMENT = "this line is not an assignment.", "write it like NAME='value'."
    INVALID_START_TIME = "{text!r} is not a time.", "write it like {example}."
