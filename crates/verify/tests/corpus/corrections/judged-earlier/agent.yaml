name: judged-earlier
variables:
  damage: text
  day: date
handlers:
  too_late: [{say: Too late.}]
phases:
  - {id: details, goal: We know the damage., collect: [damage], gate: {judge: "{{ damage }} names an item."}}
  - {id: when, goal: We know the day., collect: [day]}
