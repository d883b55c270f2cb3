# From the root of the repository: docker build -f serve/deploy/Dockerfile -t vmsched .
# No test builds this image.
FROM golang:1.27 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -ldflags=-s -o /vmsched ./cmd/vmsched

FROM scratch
COPY --from=build /vmsched /vmsched
USER 65532:65532
ENTRYPOINT ["/vmsched"]
