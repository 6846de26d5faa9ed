- name: "row 19, crash during a write: the model cannot book again while the outcome is unknown"
  tools: {book: [{crash: true}]}
  turns:
    - {user: book it, model: {replies: [{call: book}]}, expect: {called: [book], status: parked}}
    - {user: "well? try again", model: {replies: [{call: book}, {say: We are checking.}]}, expect: {called: [], offered: [menu]}}
    - {click: {choice: Retry, by: sam}, expect: {called: [book], status: active}}

- name: "row 19, crash during a write: staff are still told when the user gives up"
  tools: {book: [{crash: true}]}
  turns:
    - {user: book it, model: {replies: [{call: book}]}}
    - {user: forget the whole thing, model: {intent: cancel}, expect: {sent: ["`book`"], status: ended}}
