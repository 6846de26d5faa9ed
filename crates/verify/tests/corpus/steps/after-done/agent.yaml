name: after-done
prompt: You help with orders.
expires: 2d
variables:
  order: {type: digits, length: 3}
  extra: {type: digits, length: 2}
tools:
  named: {http: {connection: api, get: /named}}
  faq: {input: {query: text}, http: {connection: api, get: /faq}}
  track: {input: {order: digits}, bind: {order: "{{ order }}"}, http: {connection: api, get: /track}}
  more: {input: {extra: digits}, bind: {extra: "{{ extra }}"}, http: {connection: api, get: /more}}
handlers:
  ended: [{notify: Session over.}]
steps:
  - call: named
  - {id: order_q, ask: "Order number?", into: order}
  - say: Noted.
