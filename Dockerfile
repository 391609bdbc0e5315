# docker build -t scenehop .
# docker run -p 127.0.0.1:7860:7860 -v scenehop:/cache scenehop
# docs/page.md shows how to serve a folder of photos.
FROM python:3.12-slim

# With --build-arg TORCH=, the image gets PyTorch's CUDA build, which is several GB larger.
ARG TORCH="--index-url https://download.pytorch.org/whl/cpu"
WORKDIR /source
COPY requirements.txt .
RUN pip install --no-cache-dir $TORCH "$(grep '^torch[<>=]' requirements.txt)" \
    && pip install --no-cache-dir -r requirements.txt
COPY . .
RUN pip install --no-cache-dir --no-deps . \
    && useradd --create-home --uid 1000 scenehop \
    && install -d -m 1777 /cache

USER 1000
WORKDIR /home/scenehop
ENV SCENEHOP_CACHE=/cache/scenehop HF_HOME=/cache/models GRADIO_SERVER_PORT=7860
VOLUME /cache
EXPOSE 7860
STOPSIGNAL SIGINT
ENTRYPOINT ["scenehop", "serve", "--host", "0.0.0.0"]
