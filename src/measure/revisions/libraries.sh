#!/bin/sh
# usage: libraries.sh PROGRAM NAME TREE WORKING_TREE
#
# Fails, and prints why, if PROGRAM would load another copy of a shared library that TREE has. With
# an empty TREE, its own libraries are those beside it. NAME is for messages. Where there is no ldd,
# or PROGRAM is a script, there is nothing to go by.
set -eu
name=$2 tree=$3 working_tree=$4
program=$(command -v -- "$1") && program=$(realpath -- "$program" 2>/dev/null) && [ -f "$program" ] || exit 0

fail() {
	printf '%s\n' "$*"
	exit 2
}

lies_in() {
	[ -n "$2" ] && [ "${1#"$2"/}" != "$1" ]
}

if [ -n "$tree" ]; then
	copy=./${program##*/}
	! lies_in "$program" "$working_tree" || copy=$tree${program#"$working_tree"}
	if ! lies_in "$program" "$tree" && [ -f "$copy" ] && [ -x "$copy" ] && [ ! -L "$copy" ]; then
		fail "$name would run $program, and not its own; give the program's path from this directory"
	fi
	own=$(find "$tree" -name .git -prune -o -type f \( -name '*.so' -o -name '*.so.*' \) -print)
else
	own=$(find "${program%/*}/" -maxdepth 1 -type f \( -name '*.so' -o -name '*.so.*' \))
fi

# Prints the side's own versions of the library $1. A tracked file was not built, and may be a test's
# fixture, so it counts only against the working tree's copy.
own_versions() {
	stem=${1##*/}
	printf '%s\n' "$own" | grep -F "/${stem%%.so*}.so" | while IFS= read -r version; do
		if lies_in "$1" "$working_tree" || ! git -C "${version%/*}" ls-files --error-unmatch -- "$version" >/dev/null 2>&1; then
			printf '%s\n' "$version"
		fi
	done
}

ldd "$program" 2>/dev/null | sed -nE 's,^[[:space:]]*(.* => )?(.*/.*) \(0x[0-9a-f]+\)$,\2,p' |
	while IFS= read -r library; do
		library=$(realpath -- "$library")
		! lies_in "$library" "$tree" || continue
		versions=$(own_versions "$library")
		if [ -z "$versions" ]; then
			case ${library##*/} in
			libtally*) ;;
			*) ! lies_in "$library" "$working_tree" ||
				printf '%s' "every revision loads $library, which none builds, so a change in it is not measured. " ;;
			esac
		elif ! printf '%s\n' "$versions" | while IFS= read -r version; do
			! cmp -s "$version" "$library" || echo same
		done | grep -q same; then
			version=$(printf '%s\n' "$versions" | head -n 1)
			fail "$name would load $library in place of its own ${version#"$tree"/}, so a change there would not" \
				"be measured; link with -Wl,-rpath,'\$ORIGIN', or set LD_LIBRARY_PATH to a relative folder"
		fi
	done
