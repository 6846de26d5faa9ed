- name: an ambiguous answer is offered its readings
  turns:
    - user: pro
      model: {values: {plan: pro}}
      expect: {said: [Pro monthly, Pro yearly], vars: {plan: null}, at: plan_q}
    - {user: pro yearly, expect: {said: [Pro yearly it is.]}}
