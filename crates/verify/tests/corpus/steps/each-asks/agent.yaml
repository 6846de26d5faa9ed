name: each-asks
variables:
  names: {type: list, of: text, from: input}
  age: integer
steps:
  - each: names
    as: child
    do:
      - {id: age_q, ask: "How old is {{ child }}?", into: age, again: true}
      - say: "{{ child }} is {{ age }}."
  - end
