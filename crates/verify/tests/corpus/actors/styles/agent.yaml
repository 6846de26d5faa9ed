name: styles
prompt: You work at a helpdesk.
variables:
  day: date
actors:
  front: {when: General questions.}
  visit:
    when: They want a visit.
    phases:
      - {id: pick, goal: We know the day., collect: [day]}
      - {id: tell, use: [], do: [{say: Visit booked.}]}
    next: front
  game:
    when: They want a game.
    graph:
      nodes:
        playing: {state: Play.}
        won: {evaluate: They won.}
        cheer: {say: You won.}
        over: done
      edges:
        - start -> playing -> won
        - won.yes -> cheer -> over
    next: front
