name: phases
variables:
  age: integer
  town: {type: choice, options: [Oslo, Rome]}
  pet: {type: choice, options: [cat, dog]}
  nights: integer
  rooms: integer
tools:
  weather: {http: {connection: api, get: /weather}}
handlers:
  too_late: [{say: Too late.}]
phases:
  - {id: who, goal: We know their age and pet., collect: [age, pet], routes: [{if: age < 18, to: minor}]}
  - {id: where, goal: We know the town., collect: [town], use: [weather]}
  - id: stay
    goal: We know the nights and rooms.
    collect: [nights, rooms]
    do: [{set: {label: "With a {{ pet }}"}}]
  - {id: last, goal: We know the rest., collect: [], use: [], gate: {judge: They are finished.}}
  - {id: minor, use: [], do: [{end: Adults only.}]}
