# Two models of one outcome. The second holds the first, so the report tests what it adds.
title: What goes with fuel economy?
datasets:
  cars:
    path: data/mtcars.csv
    credit: Henderson and Velleman (1981), from Motor Trend 1974
    noun: [car, cars]
    derive:
      pounds: wt * 1000
    variables:
      mpg: {label: fuel economy, unit: mpg}
      hp: {label: engine power, unit: hp, per: 10}
      pounds: {label: weight, unit: lb}
      am: {label: transmission, levels: {0: automatic, 1: manual}}
models:
  economy:
    title: Weight and power
    formula: mpg ~ pounds + hp
  with_transmission:
    title: With transmission too
    formula: mpg ~ pounds + hp + am
    variants: [raw, centered, standardized, log_log, ridge, pcr, bayes]
