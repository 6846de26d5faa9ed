name: options
variables:
  order:
    type: object
    from: input
    fields: {items: {type: list, of: {type: object, fields: {name: text, sku: text}}}}
  item: {type: choice, options: "{{ order.items }}", label: "{{ it.name }}"}
steps:
  - {id: item_q, ask: "Which item?", into: item}
  - end: "Returning {{ item.sku }}."
