- name: asking for a person escalates to the inbox
  turns:
    - user: renew
    - {user: get me someone real, model: {intent: human}, expect: {status: parked, not_said: [Done.]}}

- name: handing back returns to the open question
  turns:
    - user: renew
    - {user: get me someone real, model: {intent: human}}
    - {click: {choice: Hand back, by: sam}, expect: {said: ["How many?"], at: count_q, status: active}}

- name: cancelling ends a session with no actors
  turns:
    - user: renew
    - {user: forget the whole thing, model: {intent: cancel}, expect: {status: ended, not_said: [Done.]}}

- name: words that are an option are an answer
  turns:
    - {user: cancel, model: {intent: cancel}, expect: {vars: {action: cancel}, at: count_q}}

- name: an option in a sentence is an answer, whatever the model says
  turns:
    - user: I suppose I had better cancel it then
      model: {intent: cancel, values: {action: cancel}}
      expect: {vars: {action: cancel}, at: count_q}

- name: silence on the phone repeats the question twice, then ends
  channel: phone
  turns:
    - {advance: 9s, expect: {said: []}}
    - {advance: 1s, expect: {said: ["Renew, cancel or human?"]}}
    - {advance: 10s, expect: {said: ["Renew, cancel or human?"], status: active}}
    - {advance: 10s, expect: {status: ended}}

- name: an answer starts the count of silences again
  channel: phone
  turns:
    - advance: 20s
    - user: renew
    - {advance: 20s, expect: {said: ["How many?", "How many?"], status: active}}

- name: silence in chat does nothing
  turns:
    - {advance: 29d, expect: {said: [], status: active}}
    - {advance: 1d, expect: {status: ended}}

- name: an aside is answered, with a value given beside it kept
  turns:
    - user: renew, and do you ship abroad?
      model: {intent: aside, values: {action: renew}, replies: [{say: We do.}]}
      expect: {said: [We do., "How many?"], vars: {action: renew}, at: count_q}
