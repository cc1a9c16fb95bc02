title: What goes with house prices in Windsor, 1987?
datasets:
  homes:
    path: data/house_prices.csv
    credit: Anglin and Gencay (1996)
    noun: [home, homes]
    variables:
      price: {label: price, unit: $}
      lotsize: {label: lot size, unit: sq ft}
      bathrooms: {label: bathrooms, unit: [bathroom, bathrooms]}
      stories: {label: storeys, unit: [storey, storeys]}
      garage: {label: garage spaces, unit: [garage space, garage spaces]}
      bedrooms: {label: bedrooms, unit: [bedroom, bedrooms]}
      aircon: {label: air conditioning}
      prefer: {label: preferred location}
models:
  price:
    formula: price ~ lotsize + bathrooms + stories + aircon + garage + prefer + bedrooms
