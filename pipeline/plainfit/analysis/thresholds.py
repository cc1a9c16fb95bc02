"""The thresholds of the analysis. One that a single diagnostic uses is in its module."""

# Significance level of the residual tests. It is strict because each model runs several.
TEST_LEVEL = 0.005

RARE_LEVEL_ROWS = 5
MIN_NARRATED_COUNT = 5  # residual degrees of freedom, or events, below which nothing is narrated
ROUNDING_TOLERANCE = 1e-9  # of an exact fit's largest coefficient, on scaled columns
DISPERSION = 1.5

# Significance level of the dependence tests, divided by the number of columns examined.
DEPENDENCE_LEVEL = 0.01
DECLARED_LEVEL = 0.05  # along the declared `time`, or between the rows of `trials`
POSSIBLE_TREND_LEVEL = 0.3  # an omitted trend biases a slope; a redundant one only reduces power
REMAINING_LEVEL = 0.1  # once a trend has been added
INFLATION = 1.25  # of a slope's variance
COARSER_GAIN = 1.5  # in that inflation, for fewer and larger groups to be preferred
MIN_UNITS, MIN_GROUPS = 4, 10  # for a column that looks like an identifier, and for any other
MIN_REPEATS = 10  # rows beyond the first of their group
DERIVED_SHARE = 0.1  # within-group share of the outcome's variance, for groups derived from it
SMOOTHNESS = 2.0  # standard errors of the correlation between adjacent values of a measurement
COUNT_DECAY = 0.75  # the most rows at each of 1, 2 and 3 in a count, relative to the value before
MIN_TIMES = 10
AUTOCORRELATION = 0.2
TREND_SHIFT = 0.5  # change in a slope, in standard errors, when the trend is omitted
HAC_REMAINDER = 0.05  # the autocorrelation just past the last lag of `hac`

# A shape is clearly better if its gain exceeds both a share and a z-score, or an AIC difference.
SHAPE_GAIN = 0.02
SHAPE_CRITICAL_Z = 1.96
SHAPE_DEVIANCE_GAIN = (0.01, 0.03)  # of the (residual, explained) deviance
SHAPE_AIC = 10
AIC_TIE = 2
SHAPE_PRECISION = 1.5  # times the standard error, within which a shape can refute a finding
SHAPE_DECISIVE_GAIN = 0.05  # RMSE reduction, as a share, needed to override a verdict alone

# Default for `matters`: a share of the outcome's SD, over a variable's `low` to `high` range.
SMALL_EFFECT_SIZE = 0.1
TURN_SHARE = 0.05  # of the rows, on each side of a turning point
TURN_ROWS = 10
MIN_TURN_RATIO = 0.1  # of the larger side's change, below which the smaller side counts as flat
