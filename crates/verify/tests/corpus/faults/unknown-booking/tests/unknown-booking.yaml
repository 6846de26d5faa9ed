- name: "row 19, crash during a write: the model cannot book again while the outcome is unknown"
  tools: {book: [{crash: true}]}
  turns:
    - {user: book it, model: {replies: [{call: book}]}, expect: {called: [book], status: parked}}
    - {user: "well? try again", model: {replies: [{call: book}, {say: We are checking.}]}, expect: {called: [], offered: [menu]}}
    - {click: {choice: Retry, by: sam}, expect: {called: [book], status: active}}
