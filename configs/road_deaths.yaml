# A panel: each state is compared with itself in other years.
title: What goes with road deaths in US states, 1982 to 1988?
datasets:
  states:
    path: data/fatalities.csv
    credit: Ruhm (1996), from Stock and Watson (2007)
    noun: [state-year, state-years]
    derive:
      death_rate: fatal / pop * 100000
    variables:
      death_rate: {label: road deaths, unit: "per 100,000"}
      beertax: {label: beer tax, unit: $, per: 0.5}
      unemp: {label: unemployment, unit: "%"}
      income: {label: income per person, unit: $}
      drinkage: {label: legal drinking age, unit: years}
models:
  deaths:
    formula: death_rate ~ beertax + unemp + income + drinkage
    panel: [state, year]
    errors: {cluster: state}
