"""Rows that represent several cases, by `frequency` or `trials`, without full expansion."""

import numpy as np

from plainfit.core.accumulators import hash_row_numbers
from plainfit.core.messages import format_truncated_list
from plainfit.core.table import Block
from plainfit.design.model_spec import ModelSpec
from plainfit.design.problem_codes import ModelProblem

# No real column's name starts with NUL. WEIGHT is the total over the cases of a row.
WEIGHT, FREQUENCY = "\0weight", "\0frequency"


def add_frequencies(spec: ModelSpec, block: Block) -> Block:
    """Add FREQUENCY to complete rows, if the model has `frequency` or `trials`.

    With `trials`, each row becomes an event row and a non-event row with the same row number.
    """
    frequency, trials = spec.model.frequency, spec.model.trials
    if not (frequency or trials):
        return block
    counts = _check_counts(spec, block, "frequency", frequency) if frequency else 1.0
    if not trials:
        return Block(block.rows, {**block.columns, FREQUENCY: block[frequency or ""]})
    outcome = spec.formula.outcome.variable
    totals = _check_counts(spec, block, "trials", trials)
    events = _check_counts(spec, block, "trials", outcome)
    if len(invalid_rows := block.rows[events > totals]):
        raise spec.build_error(
            ModelProblem.EVENTS_EXCEED_TRIALS(
                outcome=outcome, trials=trials, rows=_format_row_numbers(invalid_rows)
            ),
            "trials",
        )
    split_counts = (np.array([totals - events, events]) * counts).T.ravel()
    nonzero_indices = np.flatnonzero(split_counts)
    split_block = block.take(nonzero_indices // 2)
    return Block(
        split_block.rows,
        {
            **split_block.columns,
            outcome: nonzero_indices % 2.0,
            FREQUENCY: split_counts[nonzero_indices],
        },
    )


def _check_counts(spec: ModelSpec, block: Block, key: str, name: str) -> np.ndarray:
    values = block[name]
    if len(invalid := block.rows[(values < 0) | (values != np.rint(values))]):
        raise spec.build_error(
            ModelProblem.INVALID_COUNTS(option=key, name=name, rows=_format_row_numbers(invalid)),
            key,
        )
    return values


def _format_row_numbers(rows: np.ndarray) -> str:
    return f"{'row' if len(rows) == 1 else 'rows'} {format_truncated_list(rows)}"


def get_frequencies(block: Block) -> np.ndarray | float:
    return block.columns.get(FREQUENCY, 1.0)


def convert_to_single_cases(block: Block) -> Block:
    """Return one case for each row of an encoded block."""
    columns = {name: values for name, values in block.columns.items() if name != FREQUENCY}
    return Block(block.rows, columns | {WEIGHT: block[WEIGHT] / get_frequencies(block)})


def sample_cases(block: Block, fraction: float) -> Block:
    """Return about `fraction` of the cases, one to a row, chosen by a hash of the row number."""
    uniform = hash_row_numbers(block.rows) / 2.0**64
    if FREQUENCY not in block.columns:
        return block.take(uniform <= fraction)
    repeats = np.ceil(block[FREQUENCY] * min(fraction, 1) - uniform).clip(0).astype(np.intp)
    return convert_to_single_cases(block).take(np.repeat(np.arange(len(block)), repeats))
