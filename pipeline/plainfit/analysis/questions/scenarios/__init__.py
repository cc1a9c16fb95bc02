"""What if? The summary's fit, averaged over the selected rows before and after a change."""

from dataclasses import replace

from plainfit.analysis.questions import QuestionContext
from plainfit.analysis.questions.scenarios.estimation import estimate_scenario
from plainfit.analysis.questions.scenarios.support import SampleLeverage
from plainfit.results.models import Model


def answer_question(context: QuestionContext, model: Model) -> Model:
    fit, leverage = context.fit, SampleLeverage.from_fit(context.fit)
    scenarios = (estimate_scenario(fit, model, name, leverage) for name in fit.config.scenarios)
    return replace(model, scenarios=tuple(scenarios))
