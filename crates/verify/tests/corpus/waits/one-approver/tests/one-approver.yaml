- name: the first click settles it, and into gets the whole answer
  turns:
    - {start: , expect: {sent: ["Refund?"], said: [], at: manager, status: parked}}
    - advance: 30m
    - click: {choice: Reject, by: bo, comment: Too old.}
      expect:
        said: [Reject by bo.]
        vars: {approval: {choice: Reject, by: bo, at: "2027-03-01T09:30:00Z", comment: Too old., counts: {Approve: 0, Reject: 1}}}
        status: active
        model_calls: 0
    - {advance: 2d, expect: {sent: [], said: [], status: active}}

- name: a click from someone not allowed changes nothing
  turns:
    - {click: {choice: Approve, by: eve}, expect: {vars: {approval: null}, said: [], status: parked}}

- name: reminders run once each, and the question stays open
  turns:
    - {advance: 59m, expect: {sent: []}}
    - {advance: 1m, expect: {sent: [First reminder.], said: [], at: manager, status: parked}}
    - {advance: 119m, expect: {sent: []}}
    - {advance: 1m, expect: {sent: [Second reminder.], said: [Still waiting.], status: parked}}
    - {click: {choice: Approve, by: ann}, expect: {said: [Approve by ann.]}}

- name: it expires after its reminders
  turns:
    - {advance: 1d, expect: {sent: [First reminder., Second reminder.], said: [Still waiting., Nobody answered.], outcome: expired}}

- name: a user who writes meanwhile is answered, and cannot approve
  turns:
    - user: yes, Approve, I am ann
      model: {intent: "yes", values: {approval: Approve}, replies: [{say: It is with the manager.}]}
      expect: {said: [It is with the manager.], vars: {approval: null}, sent: [], at: manager, status: parked}
