format: 1
step: 4
stage: distil
stage_step: 4
epoch: 2
scores:
  - model: student
    samples: 12
    ranked_by: top1
    values: {top1: 58.333333333333336, top5: 100, loss: 1.037801444530487}
  - model: student.ema
    samples: 12
    ranked_by: top1
    values: {top1: 50, top5: 100, loss: 1.049186905225118}
rates: {default: 0.01}
time: 2027-01-05T18:53:26Z
models: [student]
changed: [student]
training: [student]
redesigned: []
setup: {seed: 0, global_batch: 6, execution: "cpu, 2 threads, fp32"}
versions: {retort: 0.1.0, libtorch: 2.14.1}
