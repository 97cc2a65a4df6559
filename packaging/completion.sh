# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Bash completion for sockgen.  Every word comes from the program's own --help.

_sockgen_commands()
{
	"$1" --help 2>/dev/null | sed -n -e '/^Commands:/,/^$/s/^  \([a-z]*\) .*/\1/p' \
		-e 's/^With .*: //p'
}

# sockgen's own commands have an option to a line; the dialects have them anywhere.
_sockgen_options()
{
	if [[ $1 == 'usage: sockgen '* ]]; then
		sed -nE 's/^  (-[^ ,]+)(, (--[^ ]+))?.*/\1 \3/p' <<<"$1"
	else
		tr -s ' ,;[]' '\n' <<<"$1" | grep -xE -e '--?[[:alnum:]]+(-[[:alnum:]]+)*'
	fi
}

# For an option that is explained as "[what it is: ]this, that or other (default)"
_sockgen_values()
{
	local word='[a-z0-9-]+'

	[[ $2 =~ ^--[a-z_-]+$ ]] || return
	sed -nE "s/^  ${2//_/-} +([A-Z]+ +|.*: )?($word(, $word)*) or ($word)( \(.*\))?\$/\2 \4/p" \
		<<<"$1" | tr -d ,
}

_sockgen()
{
	local program=${1/#\~\//$HOME/} current=$2 previous=$3 help words

	# Bash makes three words of --option=value.
	[[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}
	if ((COMP_CWORD == 1)); then
		words="$(_sockgen_commands "$program") --help --version"
	else
		help=$("$program" "${COMP_WORDS[1]}" --help 2>/dev/null)
		if [[ $current == -* ]]; then
			words=$(_sockgen_options "$help")
		else
			words=$(_sockgen_values "$help" "$previous")
		fi
	fi
	mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}

complete -o default -F _sockgen sockgen
