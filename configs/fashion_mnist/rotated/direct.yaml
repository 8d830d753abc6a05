# Self-training straight on the target: as many rounds as gradual.yaml, all on its last dataset.
extends: gradual.yaml
output: runs/fashion_mnist/rotated/direct

stages:
  - name: adapt
    repeat: 8
    train: {dataset: turned45}
