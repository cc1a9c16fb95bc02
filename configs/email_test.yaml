title: Do legislators answer emails from outside their district?
datasets:
  emails:
    path: data/legislator_emails.csv
    credit: Broockman (2013)
    noun: [legislator, legislators]
    variables:
      responded: {label: reply}
      treat_out:
        label: the sender’s address
        levels: {0: a local address, 1: a distant address}
      leg_senator: {label: chamber, levels: {0: House, 1: Senate}}
      south: {label: region, levels: {0: other states, 1: the South}}
models:
  replies:
    formula: responded ~ treat_out + leg_senator + south
    matters: 2pp
    experiment:
      arm: treat_out
      control: 0
      split: {0: 50%, 1: 50%}
