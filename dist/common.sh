# Sourced by each packaging command, whose one argument is the folder for the package.
# DEBRIEF_PROGRAMS names a folder of programs that are built already, to package instead.
# shellcheck shell=bash disable=SC2034
set -euo pipefail
umask 022

out=${1:+$(mkdir -p "$1" && cd "$1" && pwd)}
cd "$(dirname "${BASH_SOURCE[0]}")/.."
target=${CARGO_TARGET_DIR:-target}
out=${out:-$(mkdir -p "$target/dist" && cd "$target/dist" && pwd)}
programs=${DEBRIEF_PROGRAMS:-$target/release}
version=$(cargo pkgid | sed 's/.*[@#]//')
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# Its arguments go to `cargo build`.
build() {
  [[ ${DEBRIEF_PROGRAMS:-} ]] || cargo build --locked --release "$@"
  cargo run --locked --quiet --example generate -- "$work/generated"
}

copy_licences() {
  mkdir -p "$1"
  cp LICENSE-APACHE LICENSE-MIT "$work/generated/THIRD-PARTY-NOTICES.txt" "$1"
}

# What both Linux packages install, under the given prefix.
stage_linux() {
  local share=$1/share
  install -Ds "$programs/debrief" -t "$1/bin"
  install -Dm644 dist/linux/debrief.desktop -t "$share/applications"
  install -Dm644 dist/linux/debrief.xml -t "$share/mime/packages"
  install -Dm644 assets/icon.png "$share/icons/hicolor/256x256/apps/debrief.png"
  install -Dm644 assets/icon.svg "$share/icons/hicolor/scalable/apps/debrief.svg"
  install -Dm644 "$work"/generated/*.1 -t "$share/man/man1"
  gzip -9n "$share"/man/man1/*.1
  install -Dm644 "$work/generated/debrief.bash" "$share/bash-completion/completions/debrief"
  install -Dm644 "$work/generated/debrief.fish" -t "$share/fish/vendor_completions.d"
  install -Dm644 "$work/generated/_debrief" -t "$share/zsh/vendor-completions"
  copy_licences "$share/doc/debrief"
}
