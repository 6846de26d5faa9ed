name: answers-in-a-loop
variables: {who: name, day: date, names: {type: list, of: text, from: flow, default: []}}
steps:
  - {ask: Day?, into: day}
  - {if: "day.weekday == 'Sunday'", then: [{end: Closed.}]}
  - each: "[1, 2]"
    as: i
    do:
      - {ask: "Name of guest {{ i }}?", into: who, again: true}
      - set: {names: "{{ names + [who] }}"}
  - {id: sure, confirm: "{{ names }} on {{ day }}?"}
