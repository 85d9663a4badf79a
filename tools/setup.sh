# shellcheck shell=bash
# Finding and installing what a command needs.

cache=${XDG_CACHE_HOME:-$HOME/.cache}/ackline

# Puts the Python of tests/requirements.txt first on PATH. Checkouts with the same list share it.
use_python() {
    local venv
    venv=$cache/venv-$(sha256sum <tests/requirements.txt | cut -c-12)
    mkdir -p "$cache"
    (
        flock 9
        [[ -e $venv/complete ]] && exit
        echo "Installing the Python packages in tests/requirements.txt into $venv" >&2
        /usr/bin/python3 -m venv --clear "$venv"
        "$venv/bin/pip" install --quiet --requirement tests/requirements.txt >&2
        touch "$venv/complete"
    ) 9>"$venv.lock"
    export PATH=$venv/bin:$PATH PYTHONPATH=$PWD/tests
}
