"""The sentences of "Other estimators"."""

from plainfit.narrative.templates import Template as T

TITLE_STILL_SWAYED = T("Row {row} also sways the outlier-resistant fit")
R_SQUARED_ROW = T("R² {scale:soft}")
R_SQUARED_SCALE = "(on the outcome’s own scale)"
R_SQUARED_NOTE = T("R² is measured on the data that was fitted, which favours “{raw}”.")

LASSO_PURPOSE = "It pulls estimates towards zero, and can set the weakest to exactly zero."
LASSO_PENALTY = {
    None: T("The penalty is fixed at {penalty}."),
    "rows": T("The penalty is {penalty}, chosen by predicting held-out {rows}."),
    "groups": T("The penalty is {penalty}, chosen by predicting held-out groups."),
    "forward": T("The penalty is {penalty}, chosen by predicting later periods from earlier ones."),
}
LASSO_ZEROS = T("It gives zero for {names}, which does not prove that there is no link.")

HUBER_PURPOSE = T(
    "It gives less weight to {rows} that lie far from the fit, here {share} of them, so it "
    "describes the typical {row} rather than the average."
)
HUBER_KEEPS_ALL_WEIGHTS = T("It would give less weight to {rows} far from the fit, but none is.")

AGREES = T("It agrees with “{raw}”: no clear estimate moves materially.")
SIZES_AGREE = T("No clear estimate differs materially from “{raw}”.")
DISAGREES = T("It disagrees with “{raw}” on the estimate for {names}.")
DIFFERS_WITHIN_RANGE = T(
    "Its estimate for {names} differs from “{raw}”, though its range includes that figure."
)
NEITHER_IS_CLEAR = T("For the factors studied that both estimate, neither it nor “{raw}” is clear.")
CLARITY_DIFFERS = T("For {names}, only one of the two ranges excludes zero.")
ROW_STILL_SWAYS = T(
    "Row {row} sways this fit too, so it does not show the result without that row."
)
CHECK_AGREES = "A fit that gives outliers less weight reaches similar estimates."
CHECK_DISAGREES = T("A fit that gives outliers less weight changes the result for {names}.")
CHECK_STILL_SWAYED = "The row also sways a fit that gives outliers less weight."

DIFFERENCE_PURPOSE = (
    "It relates the change in the outcome from one period to the next to the changes in the "
    "factors, so that lasting differences and a steady trend play no part. Its starting value is "
    "the steady change per period."
)
DIFFERENCE_ROWS = T("It uses {used}, and leaves out {unpaired} with no usable previous period.")
DIFFERENCE_ROWS_WITH_DUPLICATES = T(
    "It uses {used}, and leaves out {unpaired} with no usable previous period and {duplicated} "
    "with a repeated time."
)
DIFFERENCE_ABSORBED = T(
    "It has no estimate for {names}, for lack of separate changes from one period to the next."
)
DIFFERENCE_TABLE_NOTE = "It is fitted to one-period changes, with errors estimated from those."
