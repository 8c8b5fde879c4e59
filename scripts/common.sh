# Shared by the scripts here and by CI. Sourcing it moves to the repository's root.
# shellcheck shell=bash

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit

# Installs the Debian packages that are missing, through sudo if need be.
install_packages() {
  local package missing=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  if ! command -v apt-get >/dev/null; then
    echo "No apt-get here: going on as if you have the equivalents of ${missing[*]}" >&2
    return 0
  fi
  echo "Installing ${missing[*]}"
  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq)
  ((EUID == 0)) || apt=(sudo "${apt[@]}")
  "${apt[@]}" update
  "${apt[@]}" install -y --no-install-recommends "${missing[@]}" >/dev/null
}

install_build_packages() {
  local boost=()
  # Any Boost that is there stays, since its versions' packages remove each other.
  if [[ ! -e /usr/include/boost/asio.hpp ]]; then
    boost=(libboost-dev)
    if grep -qs '^VERSION_CODENAME=bookworm' /etc/os-release; then boost=(libboost1.81-dev); fi
  fi
  # So does any libcurl, for the same reason.
  local curl=(libcurl4-openssl-dev)
  if compgen -G '/usr/include/*/curl/curl.h' >/dev/null; then curl=(); fi
  install_packages g++ cmake ninja-build pkgconf "${boost[@]}" "${curl[@]}" libcli11-dev libfmt-dev \
    libmariadb-dev libmemcached-dev libpq-dev libspdlog-dev libsqlite3-dev libssl-dev \
    libtomlplusplus-dev libxxhash-dev nlohmann-json3-dev redis-tools sqlite3
}

# The servers' programs without their services: the tests start their own.
install_database_servers() {
  install_packages mariadb-client-core mariadb-server-core openssl
  compgen -G '/usr/lib/postgresql/*/bin/initdb' >/dev/null || install_packages postgresql
}

# configure TREE [CMAKE OPTION...]
configure() {
  local tree=$1 generator=(-G Ninja)
  shift
  if [[ -e $tree/CMakeCache.txt ]]; then generator=(); fi
  cmake -S . -B "$tree" "${generator[@]}" --log-level=WARNING "$@"
}

# build TREE [TARGET...]
build() {
  local tree=$1
  shift
  cmake --build "$tree" --parallel "$(nproc)" --target "${@:-all}"
}

# run_tests TREE [CTEST OPTION...]. Many tests mostly wait for servers, so two share each core.
run_tests() {
  ctest --test-dir "$1" --parallel "$((2 * $(nproc)))" --output-on-failure --no-tests=error "${@:2}"
}

# run_fuzzers TREE SECONDS
run_fuzzers() {
  local source name options
  for source in tests/fuzz/*_fuzz.cpp; do
    name=$(basename "$source" _fuzz.cpp)
    build "$1" "${name}_fuzz"
    mkdir -p "$1/corpus/$name"
    options=(-max_total_time="$2" -max_len=4096 -artifact_prefix="$1/" -verbosity=0 -print_final_stats=1)
    if [[ -e tests/fuzz/$name.dict ]]; then options+=(-dict="tests/fuzz/$name.dict"); fi
    "$1/${name}_fuzz" "${options[@]}" "$1/corpus/$name"
  done
}
