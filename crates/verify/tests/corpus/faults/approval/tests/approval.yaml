- name: "row 14, approval replays work: one email and one request"
  turns:
    - {start: , expect: {called: [receipt]}}
    - {user: "40", expect: {called: [], sent: ["Refund 40?"]}}
    - {restart: , expect: {called: [], sent: [], said: []}}
    - {click: {choice: Approve, by: sam}, expect: {called: [], sent: [], at: sure}}

- name: "row 15, stale approval: the first outcome stands"
  turns:
    - user: "40"
    - click: {choice: Approve, by: sam}
    - {click: {choice: Approve, by: sam}, expect: {said: [], called: [], at: sure}}
    - {click: {choice: Reject, by: ann}, expect: {said: [], vars: {approval: {choice: Approve, by: sam}}, at: sure}}

- name: "row 15, stale approval: a click after the deadline answers nothing"
  turns:
    - user: "40"
    - advance: 1d
    - {click: {choice: Approve, by: sam}, expect: {said: [], called: [], outcome: expired}}

- name: "row 17, approved values change: it is asked again"
  turns:
    - user: "40"
    - click: {choice: Approve, by: sam}
    - user: yes, but 400
      model: {intent: "yes", values: {amount: "400"}}
      expect: {sent: ["Refund 400?"], called: [], vars: {approval: null}, at: manager, status: parked}
    - click: {choice: Approve, by: sam}
    - {user: "yes", expect: {called: [{tool: refund, with: {amount: 400}}]}}

- name: "row 17, approved values change: the question for the old value is withdrawn"
  turns:
    - user: "40"
    - {user: make it 400, model: {values: {amount: "400"}}, expect: {sent: ["Refund 400?"]}}
    - {click: {choice: Approve, by: sam, wait: 1}, expect: {at: manager, status: parked}}
    - {click: {choice: Reject, by: sam, wait: 2}, expect: {outcome: rejected}}

- name: "row 19, crash during a write: the outcome is unknown"
  tools: {refund: {crash: true}}
  turns:
    - user: "40"
    - click: {choice: Approve, by: sam}
    - {user: "yes", expect: {called: [refund], outcome: unknown}}
