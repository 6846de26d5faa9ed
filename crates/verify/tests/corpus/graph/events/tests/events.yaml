- name: silence counts from the last word
  turns:
    - advance: 7s
    - user: hi
    - {advance: 7s, expect: {said: []}}
    - {advance: 1s, expect: {said: ["Still there?"], model_calls: 0}}

- name: elapsed counts from when its state came on, whatever is said, and fires once
  turns:
    - advance: 55s
    - user: hi
    - {advance: 5s, expect: {said: [Time is short.]}}
    - {advance: 5m, expect: {not_said: [Time is short.]}}

- name: leaving a state cancels its timers, and entering starts them again
  turns:
    - advance: 50s
    - event: hold
    - {advance: 5m, expect: {said: []}}
    - event: resume
    - {advance: 59s, expect: {not_said: [Time is short.]}}
    - {advance: 1s, expect: {said: [Time is short.]}}

- name: a named event counts only in its state, each time that it comes
  turns:
    - {event: resume, expect: {states: [open], said: []}}
    - {event: hold, expect: {states: [hold]}}
    - {event: resume, expect: {states: [open]}}
    - {event: hold, expect: {states: [hold]}}

- name: an ungated event always counts
  channel: phone
  turns:
    - event: hold
    - {event: voicemail, expect: {said: [Please call us back.], outcome: voicemail}}
