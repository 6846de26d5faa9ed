name: types
timezone: America/New_York
variables:
  who: name
  agreed: yes_no
  weight: number
  price: {type: money, currency: USD}
  day: date
  born: {type: date, valid: "born < today"}
  hour: time
  moment: datetime
  phone: phone
  toppings: {type: list, of: {type: choice, options: [olives, ham, basil]}}
  reference: {type: text, pattern: "^R-[0-9]+$"}
  size: {type: integer, default: 2}
steps:
  - {id: who_q, ask: "Name?", into: who}
  - {id: agreed_q, ask: "Are you a member?", into: agreed}
  - {id: weight_q, ask: "Weight?", into: weight}
  - {id: price_q, ask: "Price?", into: price}
  - {id: day_q, ask: "Day?", into: day}
  - {id: born_q, ask: "Last visit?", into: born}
  - {id: hour_q, ask: "Hour?", into: hour}
  - {id: moment_q, ask: "Moment?", into: moment}
  - {id: phone_q, ask: "Phone?", into: phone}
  - {id: toppings_q, ask: "Toppings?", into: toppings}
  - {id: reference_q, ask: "Reference?", into: reference}
  - end: "Size {{ size }}, {{ price }}, {{ weight + 0.2 }}."
