# shellcheck shell=bash
# For the tests of the package, which work in a folder outside the checkout.
set -euo pipefail
trap 'echo "line $LINENO failed: $BASH_COMMAND" >&2' ERR

checkout=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
export checkout
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# prints EXPECTED COMMAND...: it succeeds, and prints just this on its two outputs.
prints() {
  local expected=$1 output
  shift
  output=$("$@" 2>&1) || { echo "$output" && return 1; }
  diff <(echo "$expected") <(echo "$output")
}

# Makes a repository, origin, of the working tree, whether or not that is committed.
commit_checkout() {
  git -C "$checkout" rev-parse 2>/dev/null || exit 77
  git init --quiet --initial-branch=main origin
  git -C "$checkout" ls-files -z --cached --others --exclude-standard |
    tar -C "$checkout" --null --ignore-failed-read -T - -cf - | tar -C origin -xf -
  git -C origin add --all
  git -C origin -c user.name=test -c user.email=test@localhost commit --quiet --message=Tegula
}

export smallest_answer='x = 1.000000 2.000000 3.000000'
three_forms=$(printf "%s: $smallest_answer, det = 56.000000, first variance = 0.267857\n" dense band sparse)
export three_forms
