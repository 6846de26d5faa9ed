name: reaction-is-no-miss
prompt: Roadside help.
graph:
  nodes:
    main: {state: Arrange a tow.}
    where: {ask: "Where are you?", into: place}
    hurt: {evaluate: Someone is hurt., repeat: true}
    warn: {say: Call 911 now.}
  edges: [start -> main -> where, main -> hurt, hurt.yes -> warn]
