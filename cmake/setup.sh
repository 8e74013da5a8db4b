# shellcheck shell=bash
# Prepares a machine to build Heddle, for ./run and .ci/run. It looks for the things themselves and
# not for their packages, so that whatever was installed another way counts.

missing_packages=()

has_command() {
  command -v "$1" >/dev/null
}

# Asks the compiler, and then the prefixes that CMake would search.
has_header() {
  "${CXX:-c++}" -std=c++20 -x c++ -E - >/dev/null 2>&1 \
    <<<$'#if !__has_include(<'"$1"$'>)\n#error\n#endif' && return
  local prefix prefixes
  IFS=: read -ra prefixes <<<"${CMAKE_PREFIX_PATH:-}"
  for prefix in "${prefixes[@]}" /usr/local /usr; do
    [[ -f $prefix/include/$1 ]] && return
  done
  return 1
}

has_opencl_library() {
  "${CXX:-c++}" -x c++ - -lOpenCL -o /dev/null 2>/dev/null <<<'int main() {}'
}

has_mpi() {
  mpicxx -x c++ -E - >/dev/null 2>&1 <<<'#include <mpi.h>'
}

has_sanitizers() {
  "${CXX:-c++}" -x c++ - -fsanitize=address -o /dev/null 2>/dev/null <<<'int main() {}'
}

has_opencl_driver() {
  [[ -n ${OCL_ICD_FILENAMES:-}${OCL_ICD_VENDORS:-} ]] && return
  compgen -G '/etc/OpenCL/vendors/*.icd' >/dev/null || return
  # A driver may be registered and yet have no device here.
  ! has_command clinfo || [[ $(clinfo --list 2>/dev/null) == *Device* ]]
}

# want PACKAGE CHECK...: notes the package for install_missing, unless the check succeeds.
want() {
  "${@:2}" || missing_packages+=("$1")
}

leave_installing_to_user() {
  echo "Install these Debian packages, or their like, and try again: ${missing_packages[*]}" >&2
  exit 1
}

# Only someone at a terminal is asked: a script cannot answer.
may_use_sudo() {
  [[ -t 0 ]] || return 0
  local answer
  read -rp "Use sudo and apt-get to install ${missing_packages[*]}? [y/N] " answer &&
    [[ $answer == [Yy]* ]]
}

install_missing() {
  [[ ${#missing_packages[@]} -gt 0 ]] || return 0
  has_command apt-get || leave_installing_to_user
  local report apt=(env DEBIAN_FRONTEND=noninteractive LC_ALL=C apt-get -o DPkg::Lock::Timeout=-1)
  if [[ $(id -u) -ne 0 ]]; then
    { has_command sudo && may_use_sudo; } || leave_installing_to_user
    apt=(sudo "${apt[@]}")
  fi
  echo "Installing missing packages with apt-get, once it is free: ${missing_packages[*]}" >&2
  # The timeout does not cover the lock on the lists. Any other failure is let pass: one unreachable
  # source fails the update, while the others may still have all that is needed.
  until report=$("${apt[@]}" update -qq 2>&1) || [[ $report != *'Could not get lock'* ]]; do
    sleep 1
  done
  [[ -z $report ]] || echo "$report" >&2
  "${apt[@]}" install -y -qq --no-install-recommends "${missing_packages[@]}" >&2
  missing_packages=()
}

want_build_packages() {
  want g++ has_command "${CXX:-c++}"
  want gcc has_command "${CC:-cc}"
  want cmake has_command cmake
  has_command make || want ninja-build has_command ninja
  want libboost-dev has_header boost/version.hpp
  want libcli11-dev has_header CLI/CLI.hpp
  want libdlpack-dev has_header dlpack/dlpack.h
  want libfmt-dev has_header fmt/core.h
  want libgmock-dev has_header gmock/gmock.h
  has_header hdf5.h || want libhdf5-dev has_header hdf5/serial/hdf5.h
  want libopenmpi-dev has_mpi
  want openmpi-bin has_command mpirun
  want libpng-dev has_header png.h
  want libvkfft-dev has_header vkFFT.h
  want libzip-dev has_header zip.h
  want ocl-icd-opencl-dev has_opencl_library
  want opencl-clhpp-headers has_header CL/opencl.hpp
  want pocl-opencl-icd has_opencl_driver
}

# configure SOURCE BUILD [ARGS...]: uses Ninja and ccache if they are there, and is quiet if it works.
configure() {
  local options=(-S "$1" -B "$2" "${@:3}")
  if [[ ! -f $2/CMakeCache.txt ]]; then
    if has_command ninja; then options+=(-G Ninja); fi
    if has_command ccache; then options+=(-D CMAKE_CXX_COMPILER_LAUNCHER=ccache); fi
  fi
  cmake "${options[@]}" >/dev/null
}

# use_intel_driver FOLDER VERSION LIBRARY WORK: makes that library of Intel's OpenCL runtime the only
# driver. The runtime is installed in FOLDER unless it is there.
use_intel_driver() {
  local driver=$1/lib/intel-ocl-cpu/$3 installer
  if [[ ! -e $driver ]]; then
    if ! installer=$(command -v micromamba || command -v mamba || command -v conda); then
      echo "Intel's runtime comes from conda-forge: install micromamba, mamba or conda first." >&2
      exit 1
    fi
    "$installer" create --yes --quiet --prefix "$1" --override-channels --channel conda-forge \
      "intel-opencl-rt=$2" >&2
  fi
  mkdir -p "$4"
  echo "$driver" >"$4/intel.icd"
  export OCL_ICD_VENDORS=$4
  export LD_PRELOAD=$1/lib/libstdc++.so.6 # the system's may be too old for it
  if grep --quiet AuthenticAMD /proc/cpuinfo; then export CL_CONFIG_CPU_TARGET_ARCH=core-avx2; fi
}
