FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -ldflags=-s -o /postern ./cmd/postern

# There is no Postgres in the image, so it needs DATABASE_URL and POSTERN_SECRET.
FROM debian:13-slim
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /postern /usr/local/bin/postern
RUN useradd --uid 10001 --create-home postern
USER 10001
ENV POSTERN_ADDR=0.0.0.0:8080
EXPOSE 8080
ENTRYPOINT ["postern"]
CMD ["serve"]
