- name: a secret, what is derived from it and its echoes stay hidden, and the tool gets the real one
  tools: {check: {returns: {echo: "pin 8264 accepted", nested: [{word: tangerine}]}}}
  turns:
    - &named {user: Kim, model: {values: {who: Kim}}}
    - {user: "8264", expect: {model_calls: 0, at: word_q}}
    - user: tangerine
      expect: {called: [{tool: check, with: {pin: "8264", word: tangerine}}], at: more, hidden: ["8264", tangerine]}
    - restart:
    - {user: "what now?", model: {intent: aside}, expect: {vars: {pin: "8264"}, hidden: ["8264", tangerine]}}

- name: an echo in a failure stays hidden
  tools: {check: {fails: "8264 is wrong"}}
  turns:
    - *named
    - user: "8264"
    - {user: tangerine, expect: {said: ["No:"], hidden: ["8264"]}}

- name: a secret is taken only at its question
  turns:
    - {user: "Kim, PIN 8264", model: {values: {who: Kim, pin: "8264"}}, expect: {vars: {pin: null}, at: pin_q}}

- name: a secret is not corrected elsewhere
  turns:
    - *named
    - user: "8264"
    - user: tangerine
    - {user: make the PIN 1357, model: {values: {pin: "1357"}}, expect: {vars: {pin: "8264"}, called: []}}

- name: a secret inside a sentence is read with no model
  turns:
    - *named
    - {user: "it is 8264, I think", expect: {vars: {pin: "8264"}, model_calls: 0, hidden: ["8264"]}}

- name: a miss at a secret's question stays hidden too
  turns:
    - *named
    - {user: "82645 or my dog Rufus", expect: {at: pin_q, model_calls: 0}}
    - user: "8264"
    - {user: tangerine, expect: {at: more, hidden: [Rufus, "82645"]}}

- name: keyed secrets stay hidden
  channel: phone
  turns:
    - *named
    - keys: "826"
    - {keys: "4", expect: {vars: {pin: "8264"}, hidden: ["826"]}}

- name: a secret that the user says again later stays hidden
  turns:
    - *named
    - user: "8264"
    - user: tangerine
    - {user: "was 8264 right?", model: {intent: aside}, expect: {hidden: ["8264"]}}
