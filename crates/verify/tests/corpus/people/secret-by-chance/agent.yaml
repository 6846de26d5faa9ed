name: secret-by-chance
variables: {pin: {type: digits, length: 4, secret: true}, day: date, amount: {type: money, currency: USD}}
steps:
  - {ask: "Amount?", into: amount}
  - {ask: "Day?", into: day}
  - {ask: "PIN?", into: pin}
  - {confirm: "Pay {{ amount }} on {{ day }}?"}
  - {ask_person: "Approve {{ amount }} on {{ day }}?", buttons: [OK], within: 1d, expired: [end]}
