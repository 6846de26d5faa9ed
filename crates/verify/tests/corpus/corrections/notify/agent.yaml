name: notify
variables:
  amount: integer
  day: date
handlers:
  too_late: [{say: Staff already have it.}]
steps:
  - {ask: "How much?", into: amount}
  - notify: Wants {{ amount }}.
  - {id: day_q, ask: "Which day?", into: day}
