name: hand-back
prompt: Gym.
graph:
  nodes:
    main: {state: Help.}
    complains: {evaluate: The user complains.}
    staff: {escalate: inbox}
    injured: {evaluate: The user is injured.}
    alert: {notify: Injury.}
  edges: [start -> main, main -> complains, main -> injured, complains.yes -> staff, injured.yes -> alert]
