# From the top of the project: docker build -f scripts/deploy/Dockerfile -t ister .
FROM python:3.13-slim

# libarchive and unar read RAR and 7z comics; pg_dump makes backups of PostgreSQL.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends libarchive-tools unar postgresql-client \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 1000 ister \
    && install -d -o ister -g ister -m 700 /data
RUN --mount=target=/source \
    pip install --no-cache-dir --constraint /source/constraints.txt /source

USER ister
ENV ISTER_DATA_DIR=/data PYTHONUNBUFFERED=1
VOLUME /data
EXPOSE 8080 8200 1900/udp
HEALTHCHECK --start-period=30s \
    CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8080/health')"]
ENTRYPOINT ["ister"]
CMD ["serve"]
