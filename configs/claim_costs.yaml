# A skewed amount with many zeros.
title: What goes with higher health insurance claims?
datasets:
  members:
    path: data/medical_claims.csv
    credit: RAND Health Insurance Experiment, from Deb and Trivedi (2002)
    noun: [person, people]
    derive:
      cost_sharing: lc > 0
    variables:
      med: {label: yearly medical cost, unit: $}
      cost_sharing: {label: cost sharing}
      physlim: {label: physical limitation}
      ndisease: {label: chronic diseases, unit: [disease, diseases], per: 5}
      age: {label: age, unit: [year, years], per: 10}
      health:
        label: self-rated health
        levels: {excellent: excellent, good: good, fair: fair, poor: poor}
models:
  costs:
    formula: med ~ cost_sharing + health + physlim + ndisease + age + sex
    family: tweedie
    power: 1.7
