datasets: {data: xxh3-8c026d677b276564}
models:
  teacher:
    fingerprint: xxh3-6f9c5207e23cf1ca
    unloaded: []
