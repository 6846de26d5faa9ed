name: next-item
variables: {item: {type: choice, options: [tea, cake, soup]}, more: yes_no, items: {type: list, of: text, from: flow, default: []}}
steps:
  - {id: top, ask: "Item?", into: item}
  - set: {items: "{{ items + [item] }}"}
  - {ask: "Anything else?", into: more}
  - if: more
    then: [{set: {item: null, more: null}}, {goto: top}]
  - end: "{{ items }}"
