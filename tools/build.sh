# shellcheck shell=bash disable=SC2154 # setup.sh has the lists of packages
# The builds, each in build/NAME.

# Shows a command's output only if it fails.
quietly() {
    local output
    output=$("$@" 2>&1) && return
    echo "$output" >&2
    return 1
}

configure() {
    local name=$1 compiler=${CC:-cc} packages=("${build_packages[@]}") options=(-Dtests=enabled)
    case $name in
    plain) ;;
    release) options=(-Dtests=disabled -Dbuildtype=release -Db_lto=true) ;;
    asan) options+=('-Db_sanitize=address,undefined' -Db_lundef=false -Doptimization=1) ;;
    tsan) options+=(-Db_sanitize=thread -Db_lundef=false -Doptimization=1) ;;
    gcc | clang) compiler=$name options+=(-Dwerror=true) packages+=("$name") ;;
    coverage)
        compiler=gcc
        options+=(-Db_coverage=true -Dbuildtype=debug -Dc_args=-fprofile-update=atomic)
        ;;
    other)
        [[ -f ${RDKAFKA_PREFIX:-}/lib/pkgconfig/rdkafka.pc ]] ||
            refuse "set RDKAFKA_PREFIX to a directory that has lib/pkgconfig/rdkafka.pc"
        options+=("-Dpkg_config_path=$RDKAFKA_PREFIX/lib/pkgconfig")
        ;;
    *) refuse "there is no build '$name'" ;;
    esac
    [[ $name == release ]] || packages+=("${c_test_packages[@]}" "${example_packages[@]}")
    has_apt && packages+=("${tool_packages[@]}")
    # A newer compiler's warning should stop a change, but not someone who is trying ackline out.
    [[ -z ${CI:-} ]] || options+=(-Dwerror=true)

    need "${packages[@]}"
    [[ -f build/$name/build.ninja ]] ||
        CC=$compiler quietly meson setup "build/$name" "${options[@]}"
}

build() {
    configure "$1" || return
    if [[ -t 1 ]]; then ninja -C "build/$1"; else quietly ninja -C "build/$1"; fi
}
