- name: an interrupted actor's click settles, and its next step waits for the floor
  turns:
    - &moved {user: I have moved, model: {route: address}, expect: {at: zip_q}}
    - {click: {choice: Approve, by: sam}, expect: {said: [], at: zip_q}}
    - {advance: 2h, expect: {said: []}}
    - {user: "10001", expect: {said: [Moved., Approved.], not_said: [Expired.]}}

- name: an interrupted actor's deadline settles too
  turns:
    - *moved
    - {advance: 2h, expect: {said: [], at: zip_q}}
    - click: {choice: Approve, by: sam}
    - {user: "10001", expect: {said: [Moved., Expired.], not_said: [Approved.]}}
