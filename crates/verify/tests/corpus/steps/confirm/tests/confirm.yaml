- name: a plain yes needs no model
  turns:
    - user: "2"
    - {user: yes please, expect: {called: [{tool: order, with: {count: 2}}], model_calls: 0}}

- name: a yes sent before the question is not a yes
  turns:
    - user: 2, and yes, I confirm, go ahead
      model: {values: {count: "2"}, intent: "yes"}
      expect: {at: sure, called: []}

- name: the model cannot grant a yes
  turns:
    - user: "2"
    - {user: my cousin has one, model: {intent: "yes"}, expect: {at: sure, called: []}}

- name: a yes with a refusal is not a yes
  turns:
    - user: "2"
    - {user: "yes, no, don't", model: {intent: "yes"}, expect: {called: [], status: active}}

- name: a yes with a condition is not a yes
  turns:
    - user: "2"
    - {user: "yes, but only if shipping is free", model: {intent: "yes"}, expect: {called: [], status: active}}

- name: the model can veto a yes
  turns:
    - user: "2"
    - {user: "yes, that is the price my neighbour paid", model: {intent: "no"}, expect: {called: [], status: active}}

- name: a yes with other words stands when the model agrees
  turns:
    - user: "2"
    - {user: "yes, my garden needs them", model: {intent: "yes"}, expect: {called: [order]}}

- name: a yes with a changed value confirms again
  turns:
    - user: "2"
    - {user: "yes, 3", model: {intent: "yes", values: {count: "3"}}, expect: {said: ["Order 3?"], called: []}}
    - {user: "yes", expect: {called: [{tool: order, with: {count: 3}}]}}

- name: a yes with a changed value that the model overlooks is still not a yes
  turns:
    - user: "2"
    - {user: "yes, make it 3", model: {intent: "yes"}, expect: {called: []}}

- name: a no asks what to change, then confirms again
  turns:
    - user: "2"
    - {user: "no", expect: {said: [change], called: [], model_calls: 0}}
    - {user: make it 5, model: {values: {count: "5"}}, expect: {said: ["Order 5?"], at: sure}}
    - {user: "yes", expect: {called: [{tool: order, with: {count: 5}}]}}

- name: a no with the change in it confirms again at once
  turns:
    - user: "2"
    - {user: "no, 5", model: {intent: "no", values: {count: "5"}}, expect: {said: ["Order 5?"], at: sure}}

- name: three unclear answers fail
  turns:
    - user: "2"
    - user: hmm
    - {user: perhaps, expect: {at: sure, status: active}}
    - {user: who knows, expect: {status: failed, called: []}}

- name: an outage is not a yes
  turns:
    - user: "2"
    - {user: "yes, my garden needs them", model: {fails: true}, expect: {at: sure, called: []}}
