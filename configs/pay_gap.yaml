# A pay-equity audit: the raw gap, each factor's part, and what remains.
title: Why were women paid less than men in the United States, 1985?
datasets:
  workers:
    path: data/wages.csv
    credit: Current Population Survey, May 1985, from Berndt (1991)
    noun: [worker, workers]
    variables:
      wage: {label: hourly pay, unit: $}
      gender: {label: gender, levels: {male: men, female: women}}
      education: {label: education, unit: [year, years]}
      experience: {label: experience, unit: [year, years]}
      union: {label: union membership}
      occupation:
        label: occupation
        levels:
          worker: manual work
          services: services
          sales: sales
          office: office work
          technical: technical work
          management: management
models:
  pay:
    formula: log(wage) ~ gender + education + experience + experience^2 + occupation + union
    decompose: {by: gender, from: male, to: female}
