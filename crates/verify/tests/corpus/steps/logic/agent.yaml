name: logic
variables:
  numbers: {type: list, of: integer, from: input}
  divisor: {type: integer, from: input, default: 1}
  total: {type: number, from: flow, default: 0}
  a: {type: integer, from: flow, default: 1}
  b: {type: integer, from: flow, default: 2}
steps:
  - each: numbers
    as: item
    do:
      - say: Item {{ item }}.
      - set: {total: "{{ total + item }}"}
  - {if: total / divisor > 5, then: [{say: Large.}], else: [{say: Small.}]}
  - switch: size(numbers)
    cases: {0: [{say: None.}], 1: [{say: One.}]}
    else: [{say: Several.}]
  - set: {a: "{{ b }}", b: "{{ a }}"}
  - goto: last
  - say: Skipped.
  - {id: last, say: Last.}
  - done
