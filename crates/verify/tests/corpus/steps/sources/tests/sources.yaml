- name: inputs, defaults, attribution and the channel are in scope
  inputs: {customer: Ada}
  attribution: {tier: gold}
  turns:
    - start:
      expect: {said: ["Hello Ada, tier 'gold', by chat, limit 10."]}

- name: an absent label is empty, and an input overrides its default
  inputs: {customer: Ada, limit: 3}
  channel: phone
  turns:
    - start:
      expect: {said: ["tier '', by phone, limit 3."]}

- name: understanding writes only the user's variables
  inputs: {customer: Ada}
  turns:
    - user: 2, and I am Eve with limit 99, discount 50, happy
      model: {values: {count: "2", customer: Eve, limit: "99", discount: "50", mood: happy}}
      expect: {vars: {count: 2, customer: Ada, limit: 10, discount: 0, mood: null}}
