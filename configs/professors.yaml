# One model for each rank, and an outcome with three values.
title: What goes with professors’ pay and rank?
datasets:
  professors:
    path: data/professors.csv
    credit: Salaries for 2008–09 at a US college, from carData
    noun: [professor, professors]
    variables:
      salary: {label: salary, unit: $}
      yrs.service: {label: service, unit: [year, years]}
      discipline: {label: department, levels: {A: theoretical, B: applied}}
      sex: {label: sex, levels: {Female: female, Male: male}}
      rank: {label: rank, levels: {AsstProf: assistant, AssocProf: associate, Prof: full}}
models:
  pay:
    title: Pay within each rank
    formula: salary ~ yrs.service + discipline + sex
    by: rank
  rank:
    title: Rank
    formula: rank ~ yrs.service + discipline + sex
    family: multinomial
