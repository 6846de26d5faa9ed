- name: a group's members are graded together
  turns:
    - user: I have nothing
      model: {answers: {has_ticket: false, has_passport: false}}
      expect: {graded: [has_ticket, has_passport], sent: [Has neither.]}
    - {user: found the ticket, model: {answers: {has_ticket: true, has_passport: false}}, expect: {sent: [Has some.]}}
    - {user: still looking, model: {answers: {has_ticket: true, has_passport: false}}, expect: {sent: []}}
    - {user: found both, model: {answers: {has_ticket: true, has_passport: true}}, expect: {sent: [Has both.]}}

- name: all of them is also any of them
  turns:
    - {user: I have both, model: {answers: {has_ticket: true, has_passport: true}}, expect: {sent: [Has both., Has some.]}}

- name: members take their visibility from the group
  turns:
    - event: gone
    - {user: I have both, model: {answers: {has_ticket: true, has_passport: true}}, expect: {graded: [], sent: []}}
