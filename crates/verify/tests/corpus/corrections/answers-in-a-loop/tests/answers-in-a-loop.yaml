- name: other answers stay
  turns: [{user: Friday}, {user: Al, model: {values: {who: Al}}}, {user: Bo, model: {values: {who: Bo}}}, {user: "no, Saturday", expect: {at: sure}}]
