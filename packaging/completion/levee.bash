# bash completion for levee
# shellcheck shell=bash

_levee() {
  local cur prev words cword split
  _init_completion -s -n : || return

  local valued=' --admin --ca-file --config --count -n --hold --listen --sample --sizes --spread'
  valued+=' --tables --tag --value-size --window '
  case $prev in
    --ca-file | --config) _filedir; return ;;
  esac
  [[ $split == true || $valued == *" $prev "* ]] && return

  local i given=()
  for ((i = 1; i < cword; i++)); do
    [[ ${words[i]} == -?* || $valued == *" ${words[i - 1]} "* ]] || given+=("${words[i]}")
  done

  local options remote='--json --admin --config --ca-file'
  case "${given[*]} " in
    ' ') options='--version' ;;
    'demo '*) options='--listen --admin' ;;
    'init '*) options='--tables' ;;
    'check '* | 'serve '*) options='' ;;
    'simulate '*) options='--sizes --value-size' ;;
    'top '*) options="$remote --bytes -n --count" ;;
    'explain '*) options="$remote --value" ;;
    'invalidate '*) options="$remote --tag" ;;
    'clear '*) options="$remote --spread" ;;
    'hot mark '*) options="$remote --hold" ;;
    'hot rule '*) options="$remote --window --hold" ;;
    'audit '*) options="$remote --sample" ;;
    *) options=$remote ;;
  esac

  local choices='' modes='off cache_only fallback_only bypass'
  if [[ $cur == -* ]]; then
    choices="-h --help $options"
  else
    case "${#given[@]} ${given[*]}" in
      '0 ') choices='demo init check serve simulate status top explain invalidate clear warm hot
                     degrade audit' ;;
      '1 check' | '1 serve') _filedir toml; return ;;
      '1 init' | '1 simulate') _filedir; return ;;
      '1 hot') choices='mark unmark rule reset' ;;
      '2 hot rule' | '2 hot reset') choices='prefix key' ;;
      '1 degrade') choices='cache source' ;;
      '3 degrade cache '*) choices=$modes ;;
      '3 degrade source '*) choices="$modes notice warning error critical" ;;
    esac
  fi
  mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$cur")
}

complete -F _levee levee
