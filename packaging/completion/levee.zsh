#compdef levee

local curcontext=$curcontext state state_descr line
local -A opt_args
local -a help=('(- : *)'{-h,--help}'[describe the command]')
local -a remote=(
  $help
  '--json[print JSON]'
  "--admin=[the node's admin port, or a URL]:address: "
  "--config=[the node's configuration]:file:_files"
  '--ca-file=[the authorities to check its certificate against]:file:_files'
)
local hold='--hold=[how long a key stays hot]:time: '

_arguments -C $help '(- : *)--version[print the version]' ':command:->command' '*:: :->arguments' &&
  return

if [[ $state == command ]]; then
  local -a known=(
    'demo:serve a generated shop, with traffic on it and a dashboard'
    'init:print a levee.toml with a cache for each table'
    'check:validate a configuration and say what to change'
    'serve:run a node'
    'simulate:print hit ratio by cache size for a trace'
    'status:show how a running group is doing'
    'top:list the most read keys'
    'explain:say where a key is, how old, and what last invalidated it'
    'invalidate:invalidate keys or tags on every node'
    'clear:invalidate a whole cache on every node'
    "warm:load a cache's keys before they are read"
    'hot:list hot keys, their rules and big values, or change them'
    'degrade:degrade a cache or a source by hand, on every node'
    'audit:compare cached entries with their source'
  )
  _describe command known
  return
fi

case $words[1] in
  demo)
    _arguments $help '--listen=[where to listen]:address: ' \
      '--admin=[where to serve the dashboard]:address: ' ;;
  init) _arguments $help '--tables=[only these tables]:names: ' ':SQLite file or URL:_files' ;;
  check | serve) _arguments $help ':configuration:_files -g "*.toml"' ;;
  simulate)
    _arguments $help '--sizes=[cache sizes in entries]:sizes: ' \
      "--value-size=[a typical value's size]:size: " ':trace:_files' ;;
  status) _arguments $remote ;;
  top)
    _arguments $remote '--bytes[by bytes, and not by reads]' \
      '(-n --count)'{-n+,--count=}'[how many]:count: ' ;;
  explain) _arguments $remote '--value[show its value too]' ':key: ' ;;
  invalidate) _arguments $remote '*--tag=[all entries that have it]:tag: ' '*:key: ' ;;
  clear) _arguments $remote '--spread=[key by key over this time]:time: ' ':cache: ' ;;
  warm) _arguments $remote ':cache: ' ;;
  audit) _arguments $remote '--sample=[entries of each]:count: ' '*:cache: ' ;;
  degrade)
    local modes='off cache_only fallback_only bypass'
    (( $words[(I)source] )) && modes+=' notice warning error critical'
    _arguments $remote ':kind:(cache source)' ':name: ' ":mode:($modes)" ;;
  hot)
    state=
    _arguments -C $remote ':action:(mark unmark rule reset)' '*:: :->action' && return
    [[ $state == action ]] || return
    case $words[1] in
      mark) _arguments $remote $hold ':key: ' ;;
      unmark) _arguments $remote ':key: ' ;;
      rule)
        _arguments $remote $hold '--window=[the time that reads are counted over]:time: ' \
          ':kind:(prefix key)' ':text: ' ':threshold: ' ;;
      reset) _arguments $remote ':kind:(prefix key)' ':text: ' ;;
    esac ;;
esac
