name: starts-when
prompt: You answer questions about bicycles.
starts_when: The user wants to book a repair.
variables:
  day: date
steps:
  - {id: day_q, ask: "Which day?", into: day}
  - end: Booked.
