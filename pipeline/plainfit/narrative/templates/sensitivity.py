"""How sure the findings are: one sentence for page 1, and the analyst's section."""

from plainfit.narrative.templates import Template as T

# Page 1.
WITHSTANDS = T(
    "Something that was not measured could account for {findings:this link|these links}, but only "
    "if it mattered more than any other factor in the model."
)
VULNERABLE = T("For {names}, the link could be due to something that was not measured.")
SEGMENT_VULNERABLE = T(
    "For {names}, the link in at least one group could be due to something that was not measured."
)
# An answer to "Do other methods agree?".
NEEDS_ADJUSTMENT = (
    "In part",
    T("The link with {name} depends on adjusting for {others}."),
)

# The section.
LABEL = "How sure?"
TITLE_REQUIRED = T("The link with {name} depends on adjusting for {others}")
TITLE_VULNERABLE = T("Open to confounding: {names}")
TITLE_NOT_ALWAYS_CLEAR = T("Not clear in every specification: {names}")
TITLE_WITHSTANDS = T(
    "{findings:The finding withstands|The findings withstand} a confounder as strong as any "
    "measured"
)
TITLE_NO_BENCHMARK = T("A confounder would need a partial R² of {share} to erase a finding")
TITLE_SEGMENTS = T("Findings within groups that pass every test of sensitivity: {count} of {total}")

ROBUSTNESS_VALUE = "Robustness value"
BENCHMARK, BENCHMARK_SHARES = "Strongest measured", "Its R²: outcome, factor"
MULTIPLE = "To erase, times as strong"
SHARES = T("{outcome}, {predictor}")
TIMES, OVER_TIMES, UNDER_TIMES = T("{multiple}×"), T("over {multiple}×"), T("under {multiple}×")
FLAGGED = T("▲ {text}")
NO_VALUE = "–"
QUOTED, SHAPE, WITHOUT = "As reported", T("{name} shape"), T("Without {name}")
CLEAR_IN, COUNT_OF = "Specifications that agree", T("{count} of {total}")
FINDING = "Finding"

ROBUSTNESS_NOTE = (
    "Robustness value: the partial R², with both factor and outcome, at which a confounder erases "
    "the estimate."
)
FLAG_NOTE = "▲\N{NO-BREAK SPACE}One as strong could bring the range to zero."
CHART_NOTE = T("Lines: {confidence}% ranges, against zero; grey if not confirmed.")
WORKING_SCALE_NOTE = "Each R² is an approximation, on the scale of the linear predictor."
APPROXIMATE_NOTE = "Estimates without a factor are approximate."
LIMITED_NOTE = "Only the specifications that differ most are used here."
SEGMENTS_NOTE = "The specifications are the other shapes, and each other factor left out."
LARGEST_SEGMENTS_NOTE = T("Only the {count} largest groups are assessed.")
WEAKEST_NOTE = T("The table has the {count} least robust findings, and results.json has all.")
