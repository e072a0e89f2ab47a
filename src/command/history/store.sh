#!/bin/sh
# usage: store.sh REF add COMMIT <LINES
#        store.sh REF fetch|push REMOTE
#
# `git notes` sets its ref without looking at what is there by then, so of two writers one can be
# lost. Each change is therefore made on a ref of our own, and REF moves there only if it is still
# where we found it. After a failure, what this has printed is the cause.
set -eu
ref=$1 action=$2 subject=$3
# A process id alone may be repeated, among containers that share a checkout.
unique=$$-$(od -An -N4 -tx4 /dev/urandom | tr -d ' ')
draft=$ref-draft-$unique fetched=$ref-fetched-$unique
most_tries=200

fail() {
	printf '%s\n' "$*"
	exit 2
}

# The user's hooks are for their branches.
quiet_git() {
	git -c core.hooksPath=/dev/null -c core.packedRefsTimeout=10000 -c gc.auto=0 -c maintenance.auto=false "$@"
}

value_of() {
	git rev-parse --quiet --verify "$1" || true
}

trap 'printf "delete %s\n" "$draft" "$fetched" | quiet_git update-ref --stdin' EXIT
trap 'exit 2' HUP INT PIPE TERM

# CI machines often have no name to commit under.
git var GIT_COMMITTER_IDENT >/dev/null 2>&1 ||
	export GIT_AUTHOR_NAME=tally GIT_AUTHOR_EMAIL=tally@localhost GIT_COMMITTER_NAME=tally GIT_COMMITTER_EMAIL=tally@localhost

# change FUNCTION: has FUNCTION edit the draft, and makes that the store.
change() {
	tries=0
	while [ $((tries += 1)) -le $most_tries ]; do
		before=$(value_of "$ref")
		if [ -n "$before" ]; then quiet_git update-ref "$draft" "$before"; else quiet_git update-ref -d "$draft"; fi
		"$1" >&2
		complaint=$(quiet_git -c core.filesRefLockTimeout=5000 update-ref "$ref" "$draft" "$before" 2>&1) && return
		[ "$(value_of "$ref")" != "$before" ] || fail "cannot write $ref: $complaint"
	done
	fail "other writers kept changing $ref; try again"
}

append_lines() {
	printf '%s\n' "$lines" | quiet_git notes --ref "$draft" append -F - "$subject"
}

merge_fetched() {
	quiet_git notes --ref "$draft" merge --quiet --strategy cat_sort_uniq "$fetched"
}

# Sets `theirs` to the remote's notes, or to "" if it has none.
fetch() {
	theirs=$(git ls-remote --refs -- "$subject" "$ref") || fail "cannot reach the remote '$subject'; check its name"
	[ -n "$theirs" ] || return 0
	# A partial clone would otherwise go back to the remote for each note.
	quiet_git fetch --quiet --no-tags --no-filter --no-recurse-submodules --no-write-fetch-head --refmap= \
		-- "$subject" "+$ref:$fetched" >&2
	theirs=$(value_of "$fetched")
	change merge_fetched
}

push() {
	pushes=0
	fetch
	[ -n "$(value_of "$ref")" ] || return 0
	while [ $((pushes += 1)) -le $most_tries ]; do
		complaint=$(git push --quiet --no-verify --no-follow-tags --recurse-submodules=no \
			-- "$subject" "$ref:$ref" 2>&1) && return
		seen=$theirs
		fetch
		# Another writer that held the remote's lock may not have finished yet.
		[ "$theirs" != "$seen" ] || { sleep 1 && fetch; }
		[ "$theirs" != "$seen" ] || { printf '%s\n' "$complaint" >&2 && break; }
	done
	fail "'$subject' would not take $ref; check that you may push to it"
}

case $action in
add)
	# The input has a last line, "end", unless its writer was cut short.
	input=$(cat)
	lines=${input%?end}
	[ "$lines" = "$input" ] || change append_lines
	;;
fetch) fetch ;;
push) push ;;
esac
