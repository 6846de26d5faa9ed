- name: a yes lets the model make the call
  turns:
    - user: "2"
    - user: "yes"
    - {user: "can you order now?", model: &orders {intent: aside, replies: [{call: order}]}, expect: {called: [order]}}

- name: a no has not passed
  turns:
    - user: "2"
    - user: "no"
    - {user: "can you order now?", model: *orders, expect: {called: [], at: day_q}}

- name: a correction voids the yes
  turns:
    - user: "2"
    - user: "yes"
    - user: "make it 3, and can you order now?"
      model: {<<: *orders, values: {count: "3"}}
      expect: {called: [], at: sure}
    - {user: "can you order now?", model: *orders, expect: {called: [], at: sure}}
