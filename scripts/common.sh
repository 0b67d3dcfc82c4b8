# Shared by the scripts in this folder, which run from the project's root.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

build_packages=(cmake ninja-build clang-19 lld-19 libmlir-19-dev mlir-19-tools llvm-19-dev llvm-19-tools
                zlib1g-dev libzstd-dev libgtest-dev libjemalloc-dev python3-dev python3-venv ca-certificates)

step() { printf '\n== %s (at %d s)\n' "$1" "$SECONDS"; }

# Installs those of the Debian packages that are missing, after naming them.
install_debian() {
  local package missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f='${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  step "Installing with apt-get: ${missing[*]}"
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

install_python() {
  step "Installing into .venv: $*"
  [[ -x .venv/bin/pip ]] || /usr/bin/python3 -m venv .venv
  .venv/bin/pip install --quiet --disable-pip-version-check "$@"
}

# configure PRESET [CMAKE-FLAG...]. CMakePresets.json names each preset's folder.
configure() { cmake --preset "$@" --log-level=WARNING >/dev/null; }

build() { cmake --build --preset "$1" --parallel "$(nproc)" "${@:2}"; }
