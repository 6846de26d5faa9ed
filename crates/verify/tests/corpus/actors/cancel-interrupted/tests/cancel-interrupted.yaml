- name: cancel after an aside cancels the payment
  turns:
    - {user: send $50, model: {route: pay, values: {amount: $50}}}
    - {user: is there a fee?, model: {route: front, replies: [{say: $5.}]}}
    - {user: then cancel that payment, model: {intent: cancel}, expect: {not_said: [Send $50]}}
- name: the same, routed back
  turns:
    - {user: send $50, model: {route: pay, values: {amount: $50}}}
    - {user: is there a fee?, model: {route: front, replies: [{say: $5.}]}}
    - {user: then cancel that payment, model: {intent: cancel, route: pay}, expect: {not_said: [Send $50]}}
