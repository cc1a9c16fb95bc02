title: What should supervisors work on first?
datasets:
  departments:
    path: data/attitude.csv
    credit: Chatterjee and Price (1977)
    noun: [department, departments]
    variables:
      rating: {label: the overall rating}
      complaints: {label: complaint handling}
      privileges: {label: even-handedness}
      learning: {label: opportunity to learn}
      raises: {label: pay for performance}
      advance: {label: advancement}
models:
  rating:
    formula: rating ~ complaints + privileges + learning + raises + advance
    # Each score is the percentage of a department's staff who answered favourably.
    priorities: {scale: [0, 100]}
