# It asks the program's --help, so it knows each command, flag and choice.
_winnow() {
  local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]} help choices
  if ((COMP_CWORD == 1)); then
    help=$("${COMP_WORDS[0]}" --help 2>/dev/null)
  else
    help=$("${COMP_WORDS[0]}" "${COMP_WORDS[1]}" --help 2>/dev/null)
  fi
  if [[ $word == -* ]]; then
    choices=$(grep -oE '^  -\S+' <<<"$help" | grep -oE -- '--[a-z][a-z0-9-]*' | sort -u)
  elif [[ $before == -* ]]; then
    choices=$(awk -v flag="$before" '$1 == flag && $2 ~ /^[a-z0-9]+\|/ { print $2 }' <<<"$help" | tr '|' ' ')
  else
    choices=$(awk 'listed && /^  [a-z]/ { print $1 } /^Subcommands:/ { listed = 1 }' <<<"$help")
  fi
  mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}
complete -o default -F _winnow winnow
