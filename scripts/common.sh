# shellcheck shell=bash
# What scripts/test, scripts/bench and .ci/run share. Sourcing it moves to the repository's root.

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit
mkdir -p "${CARGO_TARGET_DIR:-target}"
target=$(cd "${CARGO_TARGET_DIR:-target}" && pwd)
workspace=$target/colcon
PATH=$PATH:$HOME/.cargo/bin
# pkgconf 1.8 follows every path through Abseil's packages, which Gazebo needs, and is slow at it.
export PKG_CONFIG_MAXIMUM_TRAVERSE_DEPTH=5

heading() {
  printf '\n== %s (%d s in)\n' "$1" "$SECONDS"
}

# need PACKAGE CHECK...: notes a Debian package for install_needed, unless the check passes.
needed=()
need() {
  "${@:2}" >/dev/null 2>&1 || needed+=("$1")
}

install_needed() {
  ((${#needed[@]})) || return 0
  local as_root=()
  ((EUID == 0)) || as_root=(sudo)
  heading "installing ${needed[*]}"
  if ! { "${as_root[@]}" apt-get update --quiet &&
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
      apt-get install --quiet --yes --no-install-recommends "${needed[@]}"; }; then
    echo "install these packages, or your system's equivalents: ${needed[*]}" >&2
    exit 2
  fi
  needed=()
}

need_compilers() {
  if ! command -v cargo >/dev/null; then
    echo "cargo was not found; install Rust with rustup" >&2
    exit 2
  fi
  need build-essential sh -c 'command -v cc && command -v c++ && command -v make'
}

need_python() {
  need python3-venv "${PYTHON:-python3}" -c 'import ensurepip'
}

need_ros() {
  need python3-dev "${PYTHON:-python3}" -c \
    'import sysconfig; open(sysconfig.get_path("include") + "/Python.h")'
  need iproute2 env PATH="$PATH:/usr/sbin:/sbin" ip -V
}

# Gazebo's cameras render through EGL, which Mesa provides with no display and no GPU.
need_gazebo() {
  need pkg-config command -v pkg-config
  need libegl-mesa0 compgen -G '/usr/share/glvnd/egl_vendor.d/*.json'
  need libgl1-mesa-dri sh -c 'find /usr/lib* -name swrast_dri.so | grep -q .'
}

# stage_python_module FOLDER: lays out the module that cargo left in that folder of its own as a
# package, and prints a folder for PYTHONPATH.
stage_python_module() {
  install -D --target-directory "$target/python/limber" crates/limber-py/limber/*.*
  install "$target/$1/lib_limber.so" "$target/python/limber/_limber.abi3.so"
  echo "$target/python"
}

# build_with_ros PROFILE [CMAKE_OPTION...]: builds the package with colcon, in cargo's usual folder,
# and enters the result. Afterwards $workspace/build/limber/cargo is cargo with the same settings.
build_with_ros() {
  set +u
  # shellcheck source=scripts/ros-env
  source scripts/ros-env
  mkdir -p "$workspace"
  if ! colcon --log-base "$workspace/log" build --paths . \
    --build-base "$workspace/build" --install-base "$workspace/install" \
    --cmake-args -DLIMBER_CARGO_PROFILE="$1" -DLIMBER_CARGO_TARGET_DIR="$target" \
    -DLIMBER_GAZEBO=OFF -DLIMBER_CARGO_ARGUMENTS= "${@:2}" \
    >"$workspace/output.txt" 2>&1; then
    cat "$workspace/output.txt" >&2
    exit 1
  fi
  # shellcheck source=/dev/null
  source "$workspace/install/local_setup.bash"
  set -u
  export LIMBER_BIN=$workspace/install/limber/lib/limber/limber
  # It would put ROS's NumPy and pytest plug-ins ahead of the pinned ones.
  unset PYTHONPATH
}
