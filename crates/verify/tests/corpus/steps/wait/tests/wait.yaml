- name: a wait parks for a time, or until a datetime
  inputs: &due {due: "2027-03-03T09:00:00Z"}
  turns:
    - {start: , expect: {sent: [Started.], said: [], at: pause, status: parked}}
    - {advance: 119m, expect: {said: [], status: parked}}
    - {advance: 1m, expect: {said: [Two hours on.], at: until_due}}
    - restart:
    - {advance: 45h, expect: {said: []}}
    - {advance: 1h, expect: {said: [It is due.], status: ended}}

- name: a time that has passed does not park
  inputs: {due: "2027-01-01T00:00:00Z"}
  turns:
    - {advance: 2h, expect: {said: [Two hours on., It is due.], status: ended}}

- name: a user who writes meanwhile is answered
  inputs: *due
  turns:
    - {user: "is it time?", model: {replies: [{say: Not yet.}]}, expect: {said: [Not yet.], at: pause, status: parked}}
