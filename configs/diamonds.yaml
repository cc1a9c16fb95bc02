# A sign flip: better-cut stones tend to be smaller, so overall they sell for less.
title: What goes with the price of a diamond?
datasets:
  stones:
    path: data/diamonds.csv
    credit: a sample of the diamonds table in R's ggplot2
    noun: [diamond, diamonds]
    variables:
      price: {label: price, unit: $, verb: sell for}
      carat: {label: weight, unit: [carat, carats]}
      cut:
        label: cut
        levels: {Fair: fair, Good: good, Very Good: very good, Premium: premium, Ideal: ideal}
models:
  price:
    formula: log(price) ~ log(carat) + cut
