- name: several edges from one port run in order
  turns: [{user: small}, {user: "yes", expect: {called: [save], said: [First., Second., Fine.]}}]
- name: an ask's failed port
  turns: [{user: purple, expect: {said: [No size.]}}]
- name: a confirm's declined port
  turns: [{user: small}, {user: "no", expect: {said: [Refused.], called: []}}]
- name: a call's failed port
  tools: {save: {fails: full}}
  turns: [{user: small}, {user: "yes", expect: {said: [Broke.], not_said: [First.]}}]
- name: a call's unknown port
  tools: {save: {unknown: true}}
  turns: [{user: small}, {user: "yes", expect: {said: [Unsure.]}}]
- name: an answered question for people
  turns: [{user: large}, {click: {choice: OK, by: sam}, expect: {said: [Fine.]}}]
- name: an expired port
  turns: [{user: large}, {advance: 1h, expect: {said: [Late.]}}]
- name: a judge's yes port
  turns: [{user: odd, model: {answers: {weird: true}}, expect: {said: [Refused.]}}]
- name: a judge's no port
  turns: [{user: odd, model: {answers: {weird: false}}, expect: {said: [Fine.]}}]
- name: a judge's unclear port
  turns: [{user: odd, expect: {said: [Unsure.]}}]
