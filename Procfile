web: ister web --port ${PORT:-8080}
worker: ister worker
schedule: ister schedule
