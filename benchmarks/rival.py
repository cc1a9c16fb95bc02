"""Fit a feature with a baseline: rival.py TABLE FEATURE statsmodels|pyfixest VARIANT..."""

import sys

import numpy as np
import pandas as pd

path, feature, engine, *variants = sys.argv[1:]
table = pd.read_csv(path)
predictor_names = [name for name in table if name.startswith("x")]
OUTCOMES = {"probit": "event", "poisson": "visits", "negative_binomial": "visits"}
OUTCOMES |= {"ordinal": "rating", "multinomial": "rating"}
outcome = OUTCOMES.get(feature, "y")
SEGMENT_COLUMNS = {"5_segments": "year", "60_segments": "month"}
ABSORBED = {"within": "firm", "within_two_way": "firm + month"}


def transform_predictors(rows, variant):
    x = rows[predictor_names]
    if variant == "centered":
        x = x - x.mean()
    elif variant == "z_predictors":
        x = (x - x.mean()) / x.std()
    elif variant == "linear_log":
        x = np.log(x)
    elif variant == "quadratic":
        x = x.join((x**2).add_suffix("_2"))
    return x.join(rows.drop(columns=predictor_names)), list(x)


def fit_with_pyfixest(data, terms, variant):
    import pyfixest as pf

    formula = f"{outcome} ~ {' + '.join(terms)} + region"
    if feature == "probit":
        return pf.feglm(formula, data, family="probit").tidy()
    if feature == "poisson":
        return pf.fepois(formula, data, vcov="hetero").tidy()
    if variant == "within":
        formula += f" | {ABSORBED[feature]}"
    options = {
        "cluster": {"vcov": {"CRV1": "firm"}},
        "weights": {"weights": "size"},
        "hac": {"vcov": "NW", "vcov_kwargs": {"lag": 4, "time_id": "row"}},
    }
    data = data.assign(row=np.arange(len(data))) if feature == "hac" else data
    return pf.feols(formula, data, **options.get(feature, {})).tidy()


def fit_with_statsmodels(data, terms, variant):
    import statsmodels.api as sm
    from statsmodels.miscmodels.ordinal_model import OrderedModel

    slopes = data[terms].join(pd.get_dummies(data.region, drop_first=True, dtype=float))
    y, x = data[outcome], sm.add_constant(slopes)
    if variant in ("ridge", "pcr", "bayes"):
        z, y = ((slopes - slopes.mean()) / slopes.std()).to_numpy(), y - y.mean()
        if variant == "pcr":
            return sm.OLS(y, sm.PCA(z, 5, standardize=False, method="eig").factors).fit().params
        # The posterior's mean is a ridge fit too.
        return sm.OLS(y, z).fit_regularized(alpha=1 / len(y), L1_wt=0).params
    fits = {
        "cluster": lambda: sm.OLS(y, x).fit(cov_type="cluster", cov_kwds={"groups": data.firm}),
        "hac": lambda: sm.OLS(y, x).fit(cov_type="HAC", cov_kwds={"maxlags": 4}),
        "weights": lambda: sm.WLS(y, x, data["size"]).fit(),
        "probit": lambda: sm.Probit(y, x).fit(disp=0),
        "poisson": lambda: sm.Poisson(y, x).fit(disp=0, cov_type="HC0"),
        "negative_binomial": lambda: sm.NegativeBinomial(y, x).fit(disp=0, maxiter=500),
        "ordinal": lambda: OrderedModel(y, slopes, distr="logit").fit(method="bfgs", disp=0),
        "multinomial": lambda: sm.MNLogit(y, x).fit(disp=0),
    }
    fit = fits.get(feature, lambda: sm.OLS(y, x).fit())()
    if feature == "predict":
        return table.join(fit.get_prediction(x).summary_frame()).to_csv(sys.stdout)
    return fit.params, fit.bse


fit_variant = fit_with_pyfixest if engine == "pyfixest" else fit_with_statsmodels
for _, rows in (
    table.groupby(SEGMENT_COLUMNS[feature]) if feature in SEGMENT_COLUMNS else [(None, table)]
):
    for variant in variants:
        fit_variant(*transform_predictors(rows, variant), variant)
