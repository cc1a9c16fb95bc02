title: What if avocados cost more, or less?
datasets:
  weeks:
    path: data/avocados.csv
    credit: Kiggins (2018), California, 2015 to 2018
    noun: [week, weeks]
    time: Date
    variables:
      TotalVolume: {label: sales, unit: [avocado, avocados]}
      AveragePrice: {label: price, unit: $}
      Date: {label: date}
models:
  demand:
    formula: log(TotalVolume) ~ log(AveragePrice) + month(Date) + trend(Date)
    controls: [month(Date), trend(Date)]
    scenarios:
      price_rise: {change: {AveragePrice: +10%}}
      ten_cents_off: {change: {AveragePrice: -0.10}}
      price_cap: {set: {AveragePrice: 1.25}, where: AveragePrice > 1.25}
