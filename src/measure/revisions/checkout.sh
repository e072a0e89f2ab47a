#!/bin/sh
# usage: checkout.sh SCRATCH TOP PREFIX BINARY ACTION FIRST SECOND
#
# TOP is the user's working tree, which is only read, and PREFIX leads from there to the present
# directory. BINARY, which may be "", is what the build makes. The actions are:
#
#   keep PATH           Takes a copy of PATH, and prints a checksum of all that has been kept.
#   fresh TREE COMMIT   Makes TREE a clean checkout. COMMIT may be "" for the files as they are.
#   switch TREE COMMIT  Moves TREE to another commit, and leaves what was built in it.
#   submodules TREE     Fetches the submodules that TREE lacks, and prints those that it got.
#
# After a failure, what it has printed is the cause.
set -eu
scratch=$1 top=$2 prefix=$3 binary=$4 action=$5 first=$6 second=$7
export GIT_OPTIONAL_LOCKS=0 GIT_TERMINAL_PROMPT=0
unset CDPATH

fail() {
	printf '%s\n' "$*"
	exit 2
}

# The user's hooks and background jobs are not for a scratch copy.
scratch_git() {
	git -c core.hooksPath=/dev/null -c core.fsmonitor= -c gc.auto=0 -c maintenance.auto=false \
		-c submodule.recurse=false -c core.quotePath=false "$@"
}

# borrow FROM TREE: makes TREE a repository that sees the objects, tags and remotes of FROM.
borrow() {
	common=$(cd "$1" && cd "$(git rev-parse --git-common-dir)" && pwd)
	git init --quiet --template= --object-format="$(git -C "$1" rev-parse --show-object-format)" "$2"
	printf '%s\n' "$common/objects" >"$2/.git/objects/info/alternates"
	[ ! -f "$common/shallow" ] || cp "$common/shallow" "$2/.git/"
	git -C "$1" for-each-ref --format='%(objectname) %(refname)' refs/tags >"$2/.git/packed-refs"
	# These let it fetch what a partial clone lacks, and submodules, as the user would.
	git -C "$1" config --local --includes --get-regexp \
		'^(remote|http|credential|url|lfs)\.|^submodule\..*\.url$|^core\.sshcommand$' |
		while read -r key value; do git -C "$2" config --add "$key" "$value"; done
	promisor=$(git -C "$1" config extensions.partialClone) && git -C "$2" config "remote.$promisor.promisor" true
	git -C "$2" config remote.origin.url >/dev/null || git -C "$2" config remote.origin.url "$1"
	[ ! -d "$common/lfs" ] || git -C "$2" config lfs.storage "$common/lfs"
}

# copy_changes TREE: adds the edits and untracked files of the repository that we are in.
copy_changes() {
	git diff-index --binary --ignore-submodules=dirty -p HEAD >"$scratch/patch"
	[ ! -s "$scratch/patch" ] || scratch_git -C "$1" apply --index --whitespace=nowarn "$scratch/patch"
	# A configured build tree names the checkout, and using a copy of it would build there.
	git -c core.quotePath=false ls-files --others --exclude-standard |
		sed -nE 's,^(.+/)(CMakeCache.txt|build.ninja|config.status)$,/\1,p' >"$scratch/build-trees"
	git ls-files -z --others --exclude-standard --exclude-from="$scratch/build-trees" \
		-x CMakeCache.txt -x CMakeFiles -x build.ninja -x config.status -x '*.o' |
		tar -c --null -T - -f "$scratch/untracked"
	tar -x -C "$1" -f "$scratch/untracked"
}

# list_submodules TREE: prints the commit and the path of each.
list_submodules() {
	scratch_git -C "$1" ls-files --stage | sed -nE 's/^160000 ([0-9a-f]+) [0-9]./\1 /p'
}

fetch_submodule() {
	scratch_git -C "$1" submodule --quiet update --init --recursive --force -- "$2" </dev/null >&2
}

# check_out FROM COMMIT TREE. It takes only the submodules that the user has checked out.
check_out() (
	from=$1 tree=$3
	cd "$from"
	[ -e "$tree/.git" ] || borrow "$from" "$tree"
	commit=${2:-$(git rev-parse HEAD)}
	scratch_git -C "$tree" checkout --quiet --force --detach "$commit" >&2 ||
		fail "cannot check out $commit; if this is a partial clone, its remote must be within reach"
	[ -n "$2" ] || copy_changes "$tree"
	list_submodules "$tree" | while read -r wanted path; do
		if [ -e "$from/$path/.git" ] &&
			(check_out "$from/$path" "${2:+$wanted}" "$tree/$path") </dev/null >/dev/null 2>&1; then
			continue
		fi
		# Only the build can tell whether it does without this one.
		rm -rf "${tree:?}/$path"
		mkdir -p "$tree/$path"
		[ ! -e "$from/$path/.git" ] || fetch_submodule "$tree" "$path" || true
	done
)

keep() {
	[ -e "$1" ] || fail "--keep: there is no '$1' here; give a path in the working tree"
	if [ -d "$1" ]; then whole=$(cd -P -- "$1" && pwd); else whole=$(cd -P -- "$(dirname -- "$1")" && pwd)/${1##*/}; fi
	path=${whole#"$top"/}
	case /$path/ in
	//* | */.git/*) fail "--keep takes a file or folder inside the checkout, not '$1'" ;;
	esac
	rm -rf "$scratch/kept/$path"
	mkdir -p "$(dirname "$scratch/kept/$path")"
	cp -RHp "$whole" "$scratch/kept/$path"
	printf '%s\n' "$path" >>"$scratch/kept-paths"
	cd "$scratch/kept"
	# What was built inside a folder came from today's code, and every revision must build its own.
	if [ -d "$whole" ] && ! git -C "$top" check-ignore --quiet -- "$path"; then
		git -C "$top" --literal-pathspecs ls-files -z --others --ignored --exclude-standard --directory \
			-x '*.o' -x CMakeCache.txt -x CMakeFiles -x "/$prefix${binary#./}" -- "$path" | xargs -0 rm -rf --
	fi
	find . -name .git -prune -exec rm -rf {} +
	find . -type f -exec cksum {} + | LC_ALL=C sort | cksum | cut -d ' ' -f 1
}

# Removes a binary that was not built from this revision, and lays the kept files over TREE.
finish() {
	mkdir -p "$1/$prefix"
	if [ -n "$binary" ] && ! git -C "$1/$prefix" --literal-pathspecs ls-files --error-unmatch -- "$binary" >/dev/null 2>&1 &&
		[ ! -d "$1/$prefix$binary" ] && is_inside "$1" "$prefix$binary"; then
		rm -f "$1/$prefix$binary"
	fi
	[ -f "$scratch/kept-paths" ] || return 0
	while IFS= read -r path; do
		is_inside "$1" "$path" || fail "--keep: in this revision, '$path' lies behind a link that leaves the checkout"
		rm -rf "${1:?}/$path"
		mkdir -p "$(dirname "$1/$path")"
		cp -RPp "$scratch/kept/$path" "$1/$path"
	done <"$scratch/kept-paths"
}

# is_inside TREE PATH: whether the folders that lead to PATH stay in TREE, links included.
is_inside() {
	folder=$(dirname "$1/$2")
	while [ ! -d "$folder" ]; do folder=$(dirname "$folder"); done
	case $(cd -P "$folder" && pwd)/ in
	"$1"/*) return 0 ;;
	*) return 1 ;;
	esac
}

# Makefiles that are written by hand seldom say that objects depend on headers, or on the makefile.
# A stale object would move a change to a later commit, so all the sources are then made to look new.
outdate_objects() {
	cd "$1"
	[ -z "$(find . -name .git -prune -o \( -name CMakeCache.txt -o -name build.ninja \) -print)" ] || return 0
	sources='\.(c|cc|cpp|cxx|C|s|S)$'
	scratch_git diff-tree -r --name-only "$2" HEAD | grep -qvE "$sources|\.(md|rst|html|ya?ml)$" || return 0
	scratch_git ls-files --recurse-submodules | grep -E "$sources" | tr '\n' '\0' | xargs -0 touch -c -- "$scratch"
	[ ! -f "$scratch/kept-paths" ] || while IFS= read -r path; do
		find "./$path" -type f -exec touch {} +
	done <"$scratch/kept-paths"
}

case $action in
keep) keep "$first" ;;
fresh)
	[ ! -e "$first" ] || { chmod -R u+rwX "$first" && rm -rf "$first"; }
	check_out "$top" "$second" "$first"
	finish "$first"
	;;
switch)
	before=$(git -C "$first" rev-parse HEAD)
	check_out "$top" "$second" "$first"
	finish "$first"
	outdate_objects "$first" "$before"
	;;
submodules)
	list_submodules "$first" | while read -r _ path; do
		[ -n "$(ls -A "$first/$path")" ] || ! fetch_submodule "$first" "$path" || printf '%s\n' "$path"
	done
	;;
esac
