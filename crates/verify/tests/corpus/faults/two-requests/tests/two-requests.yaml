- name: "row 16, ambiguous approval: an answer settles only the request that it names"
  turns:
    - {user: and some credit, model: {route: credit}, expect: {sent: ["Credit?"]}}
    - {click: {choice: Reject, by: sam, wait: 1}, expect: {vars: {second: null}, at: credit_q, status: parked}}
    - {click: {choice: Approve, by: sam, wait: 2}, expect: {said: [Credit Approve., Refund Reject.]}}
