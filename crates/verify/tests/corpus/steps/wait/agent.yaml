name: wait
prompt: You are a reminder service.
variables:
  due: {type: datetime, from: input}
steps:
  - notify: Started.
  - {id: pause, wait: 2h}
  - say: Two hours on.
  - {id: until_due, wait: "{{ due }}"}
  - end: It is due.
