# For the scanner, the scheduler and the workers: put it in /etc/dask or ~/.config/dask.
stratagraph:
  connect-timeout: 5s  # for the scheduler to answer
  worker-timeout: 30s  # for a cluster with no worker to get one
  silence-timeout: 60s  # for a connected scheduler to answer
  stall-timeout: 10 minutes  # for the next result

distributed:
  # Tasks run in child processes, so there is little to watch in Dask's own. By default, watching
  # takes 2% of a core for each worker.
  admin:
    tick:
      interval: 500ms
    system-monitor:
      interval: 2s
      gil:
        enabled: false
  scheduler:
    worker-ttl: 1 minute  # tasks run in child processes, so a silent worker is a dead one
    work-stealing: false  # the scanner gives each worker neighbouring files, and evens the load
    active-memory-manager:
      start: false  # it would take the workers' copies of a layer's inputs away between tasks
  worker:
    memory:
      monitor-interval: 2s
    profile:
      enabled: false  # it would see only threads that wait for their child
