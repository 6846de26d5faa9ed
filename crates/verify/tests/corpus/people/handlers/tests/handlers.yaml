- name: failed ends in the status failed, and ended runs
  turns:
    - {user: purple, expect: {said: ["Broke: tries."], sent: [It is over.], status: failed}}

- name: unknown ends in the status failed
  tools: {save: {unknown: true}}
  turns:
    - user: "1"
    - {user: "2", expect: {said: [We will check.], not_said: [Done., Broke], status: failed}}

- name: human goes back to the open question, and costs no try
  turns:
    - {user: get me someone real, model: {intent: human}, expect: {said: [Nobody is in today., "How many?"], at: count_q, status: active}}

- name: silence goes back to the open question
  channel: phone
  turns:
    - {advance: 10s, expect: {said: ["Hello?"], at: count_q}}
    - {user: "1", expect: {at: size_q}}

- name: cancel may ask, and then the session ends
  turns:
    - {user: forget the whole thing, model: {intent: cancel}, expect: {at: why}}
    - {user: price, expect: {said: [Cancelled.], sent: [It is over.], not_said: [How many], status: ended}}

- name: ended runs once on a normal end
  turns:
    - user: "1"
    - {user: "2", expect: {said: [Done.], sent: [It is over.], status: ended}}
    - {advance: 60d, expect: {sent: []}}

- name: an event runs its steps, and goes back to the open question
  turns:
    - {event: {name: paid, values: {paid: 30}}, expect: {said: [Payment of 30 seen.], at: count_q, model_calls: 0}}
    - {user: "1", expect: {at: size_q}}

- name: a handler may go to a step of the script
  turns:
    - user: "1"
    - {event: reset, expect: {said: ["How many?"], not_said: [What size], at: count_q}}
    - user: "3"
    - {user: "2", expect: {called: [save], vars: {count: 3}}}

- name: an event that nothing handles does nothing
  turns:
    - {event: voicemail, expect: {said: [], at: count_q}}

- name: an author's intent runs its steps, and goes back to the open question
  turns:
    - {user: "when do you open?", model: {intent: hours}, expect: {said: [Nine to five., "How many?"], at: count_q, model_calls: 1}}

- name: an author's intent outranks the built-in ones
  turns:
    - {user: stop, model: {intent: opt_out}, expect: {said: [Unsubscribed.], outcome: opted_out}}

- name: intents cost no model call on a plain answer
  turns:
    - {user: "1", model: {intent: opt_out}, expect: {at: size_q, model_calls: 0}}
