# A count, for everyone and then for each region.
title: Who visits the doctor most, among Americans over 65?
datasets:
  people:
    path: data/doctor_visits.csv
    credit: US National Medical Expenditure Survey 1987/88, from Deb and Trivedi (1997)
    noun: [person, people]
    variables:
      visits: {label: doctor visits, unit: [visit, visits]}
      chronic: {label: chronic conditions, unit: [chronic condition, chronic conditions]}
      school: {label: education, unit: [year, years], per: 4}
      insurance: {label: private insurance}
      gender: {label: gender, levels: {female: female, male: male}}
      health:
        label: self-rated health
        reference: average
        levels: {poor: poor, average: average, excellent: excellent}
      region:
        label: region
        levels: {northeast: Northeast, midwest: Midwest, west: West, other: Other}
models:
  visits:
    title: Everyone
    formula: visits ~ chronic + health + insurance + school + gender
    family: negative_binomial
  by_region:
    title: By region
    formula: visits ~ chronic + insurance + school
    family: poisson
    by: region
    variants: [raw]
