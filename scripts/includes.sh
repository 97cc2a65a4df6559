#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Includes between folders point one way.  Print each one that does not, and fail.
set -u
cd "$(dirname "$0")/.." || exit

# A folder of the tool may include those after it, and the core.
layers=(cli dialects runner output analysis agent engine host model lib)
status=0

# forbid PATTERN FOLDER
forbid()
{
	! grep -rnE --include='*.[ch]' "^#include \"($1)" "$2" || status=1
}

above='\.\./'
for layer in "${layers[@]}"; do
	forbid "$above" "tools/$layer"
	above+="|$layer/"
done
for folder in tools/*/; do
	[[ " ${layers[*]} include report " == *" $(basename "$folder") "* ]] ||
		{ echo "$folder has no place among the layers" && status=1; }
done

# The core builds into the tool too, so it includes nothing of the module.
while IFS=: read -r file name; do
	[[ $(realpath -m "${file%/*}/$name") == "$(realpath kmod/core)"/* || $file == kmod/core/base.h ]] ||
		{ echo "$file includes $name" && status=1; }
done < <(grep -r --include='*.[ch]' '^#include "' kmod/core | sed -E 's/#include "(.*)".*/\1/')
exit $status
