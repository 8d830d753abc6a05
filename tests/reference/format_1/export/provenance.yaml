format: 1
run: /tmp/project/run
model: student
which: last
ema: false
checkpoints:
  - {step: 4, stage: distil, epoch: 2}
scores:
  data: {top1: 58.333333333333336, top5: 100, loss: 1.037801444530487, samples: 12}
time: 2027-01-05T18:53:27Z
versions: {retort: 0.1.0, libtorch: 2.14.1}
