- name: a choice among records holds the record
  inputs: &order {order: {items: [{name: Lamp, sku: L-1}, {name: Desk, sku: D-2}]}}
  turns:
    - {user: desk, expect: {vars: {item: {name: Desk, sku: D-2}}, said: [Returning D-2.], model_calls: 0}}

- name: what is not an option is a miss
  inputs: *order
  turns:
    - {user: the sofa, model: {values: {item: sofa}}, expect: {vars: {item: null}, at: item_q}}
