format: 1
step: 2
stage: distil
stage_step: 2
epoch: 1
scores:
  - model: student
    samples: 12
    ranked_by: top1
    values: {top1: 41.666666666666664, top5: 100, loss: 1.0619596938292186}
  - model: student.ema
    samples: 12
    ranked_by: top1
    values: {top1: 41.666666666666664, top5: 100, loss: 1.072638178865115}
rates: {default: 0.01}
time: 2027-01-05T18:53:26Z
models: [student]
changed: [student]
training: [student]
redesigned: []
setup: {seed: 0, global_batch: 6, execution: "cpu, 2 threads, fp32"}
versions: {retort: 0.1.0, libtorch: 2.14.1}
