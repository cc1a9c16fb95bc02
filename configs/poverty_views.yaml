# A rating scale.
title: Does the government do too little or too much for the poor? Who says which?
datasets:
  people:
    path: data/poverty_views.csv
    credit: World Values Surveys 1995 to 1997, from R's carData
    noun: [person, people]
    variables:
      poverty:
        label: the answer
        verb: answer
        levels: {Too Little: “too little”, About Right: “about right”, Too Much: “too much”}
      age: {label: age, unit: [year, years]}
      religion: {label: a religion}
      degree: {label: a university degree}
      gender: {label: gender, levels: {female: female, male: male}}
      country:
        label: country
        levels: {Australia: Australia, Norway: Norway, Sweden: Sweden, USA: the USA}
models:
  view:
    formula: poverty ~ age + religion + degree + gender + country
    family: ordinal
