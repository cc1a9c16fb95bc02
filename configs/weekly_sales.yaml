# A sales review: why weekly sales moved between the last two complete years.
# `promotion` is inferred: it marks a price at least 10% under the median of the previous 4 weeks.
title: Why did weekly avocado sales in California move?
datasets:
  weeks:
    path: data/avocado_promotions.csv
    credit: Kiggins (2018), from Huntington-Klein (2021)
    noun: [week, weeks]
    time: week
    variables:
      avocados: {label: weekly sales}
      price: {label: price, unit: $}
      promotion: {label: a promotion}
      month(week): {label: season}
models:
  sales:
    formula: log(avocados) ~ log(price) + promotion + month(week)
    decompose: {by: week, period: year}
