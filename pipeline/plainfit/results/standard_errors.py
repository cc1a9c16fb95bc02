"""The standard errors of a model, and the dependence between rows that they allow for."""

from plainfit.results.base import record


@record
class StandardErrorSpec:
    """Tables use `kind`. Conclusions use `secondary_kind` where its interval is wider."""

    kind: str = "classical"
    cluster: str | None = None  # the column whose groups are not independent
    clusters: int | None = None
    lags: int | None = None
    file_order: bool = False
    secondary_kind: str | None = None
    automatic: bool = False  # chosen by `errors: auto`
    detected: str | None = None  # by the check `clustered`: `cluster`, or a column that crosses it
    time: str | None = None  # the column in which the rows have a trend or autocorrelation
    periods: int | None = None  # the number of consecutive intervals of `time` used as clusters
    trend: bool = False  # conclusions come from a fit with a linear trend in `time`
    autoregressive_order: int = 0  # of that fit's errors
    process: str | None = None  # of those errors: stationary, differenced or local_level

    @property
    def is_time_adjusted(self) -> bool:
        """Whether conclusions come from a fit with a trend or autoregressive errors."""
        return self.trend or self.autoregressive_order > 0
