# shellcheck shell=bash
# Bash completion for gyre. Commands, options and their choices come from the program's own help.

_gyre_offer() {
  mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen "$@")
}

_gyre() {
  local program=$1 word=$2 previous=$3 commands command=run help option
  COMPREPLY=()
  commands=$("$program" --help 2>/dev/null | sed -n '/^subcommands:/I,$s/^  \([a-z]\+\).*/\1/p')
  if ((COMP_CWORD > 1)) && grep -qxF -- "${COMP_WORDS[1]}" <<<"$commands"; then command=${COMP_WORDS[1]}; fi
  # One line for each option: its names, and then what it takes.
  help=$("$program" "$command" --help 2>/dev/null | sed -n '/^ \+-/{s/^ *//; s/, \+-/,-/g; s/  .*//; p}')
  [[ $previous =~ ^-[-a-zA-Z]+$ ]] && option=$(grep -E -- "^([^ ]*,)?${previous}[, ]" <<<"$help")

  if [[ $word == -* ]]; then
    _gyre_offer -W "$(cut -d ' ' -f 1 <<<"$help" | sed 's/{[^}]*}//g; s/,/ /g')" -- "$word"
  elif [[ $option =~ :\{(.*)\} ]]; then
    _gyre_offer -W "${BASH_REMATCH[1]//,/ }" -- "$word"
  elif [[ $option == *' DIR'* ]]; then
    _gyre_offer -d -- "$word"
  elif [[ $previous == = ]]; then
    _gyre_offer -f -- "$word"
  elif [[ $option != *' '* && ${COMP_WORDS[COMP_CWORD]} != = ]]; then
    ((COMP_CWORD > 1)) || _gyre_offer -W "$commands" -- "$word"
    _gyre_offer -f -X '!*.dl' -o plusdirs -- "$word"
  fi
}

complete -o filenames -o default -F _gyre gyre
