#!/bin/sh
# usage: revisions.sh SCRATCH RANGE BUILD_COMMAND BINARY
#
# Builds two revisions in SCRATCH/old and SCRATCH/new, and leaves their names and the present
# directory's place in SCRATCH/facts. It only reads the user's repository: each tree is a new
# repository that borrows its objects. Exit status: 0, 2 for an error, 3 if only the base failed.
set -eu
scratch=$1 range=$2 build=$3 binary=$4
export GIT_OPTIONAL_LOCKS=0
unset GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE # a hook's, which would lead back to the checkout

fail() {
	echo "tally: $*" >&2
	exit 2
}

commit() {
	git rev-parse --verify --quiet --end-of-options "$1^{commit}" ||
		fail "'$1' is not a commit here; in a shallow clone, run: git fetch --depth 1 origin $1"
}

# check_out REPOSITORY COMMIT TREE, where COMMIT may be "" for the files as they are.
check_out() (
	from=$1 tree=$3
	cd "$from"
	common=$(cd "$(git rev-parse --git-common-dir)" && pwd)
	git init --quiet --template= "$tree"
	echo "$common/objects" >"$tree/.git/objects/info/alternates"
	[ ! -f "$common/shallow" ] || cp "$common/shallow" "$tree/.git/"
	git -C "$tree" config remote.origin.url "$(git config remote.origin.url || pwd)"
	git -C "$tree" -c core.hooksPath=/dev/null checkout --quiet --detach "${2:-$(git rev-parse HEAD)}"
	if [ -z "$2" ]; then
		git diff-index --binary --ignore-submodules=dirty -p HEAD >"$scratch/patch"
		[ ! -s "$scratch/patch" ] || git -C "$tree" apply --index --whitespace=nowarn "$scratch/patch"
		# A configured build tree names the checkout, and using a copy of it would build there.
		git -c core.quotePath=false ls-files --others --exclude-standard |
			sed -nE 's,^(.+/)(CMakeCache.txt|build.ninja|config.status)$,/\1,p' >"$scratch/build-trees"
		git ls-files -z --others --exclude-standard --exclude-from="$scratch/build-trees" \
			-x CMakeCache.txt -x CMakeFiles -x build.ninja -x config.status -x '*.o' -x "/$place${binary#./}" |
			tar -c --null -T - -f "$scratch/untracked"
		tar -x -C "$tree" -f "$scratch/untracked"
	fi
	git -C "$tree" -c core.quotePath=false ls-files --stage | while read -r mode wanted _ path; do
		[ "$mode" = 160000 ] || continue
		if [ -e "$from/$path/.git" ] && git -C "$from/$path" cat-file -e "$wanted" 2>/dev/null; then
			check_out "$from/$path" "${2:+$wanted}" "$tree/$path" </dev/null
		else
			git -C "$tree" submodule --quiet update --init --recursive -- "$path" </dev/null ||
				fail "cannot get the submodule $path at $wanted; fetch that commit into it"
		fi
	done
)

# build_side SIDE NAME
build_side() {
	echo "tally: building $2" >&2
	(cd "$scratch/$1/$place" && sh -c "$build") >"$scratch/$1.log" 2>&1 </dev/null && return
	tail -n 20 "$scratch/$1.log" >&2
	return 1
}

top=$(git rev-parse --show-toplevel 2>/dev/null) || fail "--git works inside a git checkout; cd to one"
place=$(git rev-parse --show-prefix)
base_name=${range%%..*} head=
case $range in
*..*)
	head_name=${range#*..}
	head_name=${head_name#.}
	head_name=${head_name:-HEAD}
	head=$(commit "$head_name")
	;;
*) head_name="the working tree" ;;
esac
base_name=${base_name:-HEAD}
base=$(commit "$base_name")
case $range in
*...*) base=$(git merge-base "$base" "$head") || fail "$range has no common ancestor here; run: git fetch --unshallow" ;;
esac
base_name="$base_name ($(git rev-parse --short "$base"))"
[ -z "$head" ] || head_name="$head_name ($(git rev-parse --short "$head"))"
printf '%s\n' "$base_name" "$head_name" "$place" >"$scratch/facts"

check_out "$top" "$base" "$scratch/old"
check_out "$top" "$head" "$scratch/new"
build_side new "$head_name" || fail "$head_name failed to build; check the --build command"
build_side old "$base_name" || exit 3
