- name: a watch needs no model, and reacts each time that its answer turns
  turns:
    - {start: , expect: {said: [Low.]}}
    - {event: point, expect: {said: []}}
    - {event: point, expect: {said: [High.], model_calls: 0}}
    - {event: point, expect: {said: []}}
    - {event: reset, expect: {said: [Low.]}}

- name: silence counts only while it is the user's turn
  turns:
    - event: review
    - {advance: 10m, expect: {said: [], status: parked}}
    - click: {choice: In, by: sam}
    - {advance: 59s, expect: {said: []}}
    - {advance: 1s, expect: {said: [Your move.]}}
