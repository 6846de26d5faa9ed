- name: red flags still count after a hand back
  turns:
    - {user: awful service, model: {answers: {complains: true}}}
    - click: {choice: Hand back, by: sam}
    - {user: I hurt my back, model: {answers: {injured: true}}, expect: {sent: [Injury], states: [main]}}
