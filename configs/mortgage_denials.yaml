title: Which mortgage applications were denied in Boston, 1990?
datasets:
  applications:
    path: data/mortgages.csv
    credit: Munnell, Tootell, Browne and McEneaney (1996), from Stock and Watson (2007)
    noun: [application, applications]
    derive:
      payments: pirat * 100
      loan: lvrat * 100
    variables:
      deny: {label: denial, verb: are denied}
      payments: {label: debt-to-income ratio, unit: "%"}
      loan: {label: loan-to-value ratio, unit: "%"}
      phist: {label: a bad public credit record}
      selfemp: {label: a self-employed applicant}
      single: {label: a single applicant}
      afam: {label: an African-American applicant}
models:
  denial:
    formula: deny ~ payments + loan + phist + selfemp + single + afam
