#!/usr/bin/env bash
# Builds an archive of vmsched for each platform, and their checksums.
#
#   scripts/release.sh [OS/ARCH]...    by default Linux, macOS and Windows on amd64 and arm64
#
# The files go to $DIST, by default dist/ in the clone. It needs go, git, tar and, for Windows, zip.
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
mkdir -p "${DIST:=$root/dist}"
dist=$(cd "$DIST" && pwd)
cd "$root"
[ $# -gt 0 ] || set -- {linux,darwin,windows}/{amd64,arm64}

stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
export CGO_ENABLED=0 GOWORK=off

# copy_licences FROM TO copies the licences and notices under a directory, and fails if it has none.
copy_licences() {
	local file files
	files=$(cd "$1" && find . -type f ! -name '*.go' \( -iname '*licen[cs]e*' -o -iname 'copying*' \
		-o -iname 'notice*' -o -iname 'patents*' -o -ipath './licen[cs]es/*' \))
	if [ -z "$files" ]; then
		echo "release: $1 has no licence" >&2
		exit 1
	fi
	while read -r file; do
		mkdir -p "$2/$(dirname "$file")"
		cat "$1/$file" >"$2/$file"
	done <<<"$files"
}

# assemble DIR builds for $GOOS and $GOARCH, and adds the manual and the licence of all that is linked.
assemble() {
	local module source
	mkdir -p "$1/licenses/go"
	go build -trimpath -ldflags='-s -w' -o "$1/" ./cmd/vmsched
	git ls-files -z LICENSE README.md docs configs ':!*.go' | tar --null -cf - -T - | tar -xf - -C "$1"
	printf 'vmsched %s\ncommit %s\n' "$version" "$(git describe --always --dirty --abbrev=40 --exclude '*')" >"$1/VERSION"
	cat "$(go env GOROOT)/LICENSE" >"$1/licenses/go/LICENSE"
	copy_licences view/third_party "$1/licenses"
	go list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}' ./cmd/vmsched | sort -u |
		while read -r module source; do copy_licences "$source" "$1/licenses/$module"; done
}

version=$(go run -trimpath ./cmd/vmsched version | cut -d' ' -f2)
archives=()
for platform; do
	export GOOS=${platform%/*} GOARCH=${platform#*/}
	name=vmsched-${version%+*}-$GOOS-$GOARCH
	assemble "$stage/$name"
	if [ "$GOOS" = windows ]; then
		archive=$name.zip
		(cd "$stage" && zip -qr "$archive" "$name")
	else
		archive=$name.tar.gz
		tar -czf "$stage/$archive" -C "$stage" "$name"
	fi
	mv "$stage/$archive" "$dist/"
	archives+=("$archive")
	echo "$dist/$archive"
done

cd "$dist"
if command -v sha256sum >/dev/null; then sha256sum "${archives[@]}"; else shasum -a 256 "${archives[@]}"; fi >SHA256SUMS
