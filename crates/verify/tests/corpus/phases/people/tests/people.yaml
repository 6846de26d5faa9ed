- name: an invalid or invented value does not pass the gate
  turns:
    - {user: 20 of us, model: {values: {guests: "20"}}, expect: {vars: {guests: null}, at: party}}
    - {user: a few of us, model: {values: {guests: "3"}}, expect: {vars: {guests: null}, at: party}}

- name: each turn has its own rounds
  turns:
    - &asks {user: "any parking?", model: {replies: [{call: faq}, {call: faq}]}, expect: {called: [faq], status: active}}
    - *asks

- name: intents and handlers work in a phase
  turns:
    - {user: "when do you open?", model: {intent: hours}, expect: {said: [Nine to five.], at: party}}
    - {user: get me someone real, model: {intent: human}, expect: {status: parked}}
    - {click: {choice: Hand back, by: sam}, expect: {status: active, at: party}}
    - {user: forget the whole thing, model: {intent: cancel}, expect: {status: ended}}

- name: the third outage in a row fails
  turns:
    - &down {user: a few of us, model: {fails: true}, expect: {said: [again], at: party}}
    - *down
    - {user: a few of us, model: {fails: true}, expect: {status: failed}}
