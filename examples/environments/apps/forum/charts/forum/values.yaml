smtp:
  password: ""
