self-hosted-runner:
  labels: [a100]
