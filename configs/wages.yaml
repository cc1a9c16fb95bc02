# A logged outcome, an interaction and a curve.
title: What goes with hourly pay in the United States, 1985?
datasets:
  workers:
    path: data/wages.csv
    credit: Current Population Survey, May 1985, from Berndt (1991)
    noun: [worker, workers]
    variables:
      wage: {label: hourly pay, unit: $}
      education: {label: education, unit: [year, years]}
      experience: {label: experience, unit: [year, years]}
      gender: {label: gender, levels: {female: female, male: male}}
      union: {label: union membership}
      occupation:
        label: occupation
        reference: worker
        levels:
          worker: manual work
          services: services
          sales: sales
          office: office work
          technical: technical work
          management: management
models:
  pay:
    formula: log(wage) ~ education * gender + experience + experience^2 + occupation + union
    matters: 5%
