# The student on labels alone.
extends: base.yaml
output: runs/fashion_mnist/methods/student

models:
  teacher: null
