# fish completion for levee

# Whether the words so far, without the options, match a regular expression.
function __levee_after --argument-names pattern
    set -l words (commandline -opc)
    argparse --ignore-unknown admin= ca-file= config= n/count= hold= listen= sample= sizes= \
        spread= tables= tag= value-size= window= -- $words[2..] 2>/dev/null
    set words (string match -rv -- '^-.' $argv)
    string match -qr -- "^(?:$pattern)\$" "$words"
end

function __levee_offer --argument-names pattern
    complete -c levee -n "__levee_after '$pattern'" $argv[2..]
end

complete -c levee -f
complete -c levee -s h -l help -d 'Describe the command'
__levee_offer '' -l version -d 'Print the version'

__levee_offer '' -a demo -d 'Serve a generated shop, with traffic on it and a dashboard'
__levee_offer '' -a init -d 'Print a levee.toml with a cache for each table'
__levee_offer '' -a check -d 'Validate a configuration and say what to change'
__levee_offer '' -a serve -d 'Run a node'
__levee_offer '' -a simulate -d 'Print hit ratio by cache size for a trace'
__levee_offer '' -a status -d 'Show how a running group is doing'
__levee_offer '' -a top -d 'List the most read keys'
__levee_offer '' -a explain -d 'Say where a key is, how old, and what last invalidated it'
__levee_offer '' -a invalidate -d 'Invalidate keys or tags on every node'
__levee_offer '' -a clear -d 'Invalidate a whole cache on every node'
__levee_offer '' -a warm -d "Load a cache's keys before they are read"
__levee_offer '' -a hot -d 'List hot keys, their rules and big values, or change them'
__levee_offer '' -a degrade -d 'Degrade a cache or a source by hand, on every node'
__levee_offer '' -a audit -d 'Compare cached entries with their source'

__levee_offer 'init|check|serve|simulate' -F
__levee_offer demo -x -l listen -d 'Where to listen'
__levee_offer demo -x -l admin -d 'Where to serve the dashboard'
__levee_offer 'init.*' -x -l tables -d 'Only these tables'
__levee_offer 'simulate.*' -x -l sizes -d 'Cache sizes in entries'
__levee_offer 'simulate.*' -x -l value-size -d "A typical value's size"

set -l remote '(status|top|explain|invalidate|clear|warm|hot|degrade|audit).*'
__levee_offer $remote -l json -d 'Print JSON'
__levee_offer $remote -x -l admin -d "The node's admin port, or a URL"
__levee_offer $remote -rF -l config -d "The node's configuration"
__levee_offer $remote -rF -l ca-file -d 'The authorities to check its certificate against'

__levee_offer top -l bytes -d 'By bytes, and not by reads'
__levee_offer top -x -s n -l count -d 'How many'
__levee_offer 'explain.*' -l value -d 'Show its value too'
__levee_offer 'invalidate.*' -x -l tag -d 'All entries that have it'
__levee_offer 'clear.*' -x -l spread -d 'Key by key over this time'
__levee_offer 'audit.*' -x -l sample -d 'Entries of each'

__levee_offer hot -a 'mark unmark rule reset'
__levee_offer 'hot (rule|reset)' -a 'prefix key'
__levee_offer 'hot (mark|rule).*' -x -l hold -d 'How long a key stays hot'
__levee_offer 'hot rule.*' -x -l window -d 'The time that reads are counted over'

__levee_offer degrade -a 'cache source'
__levee_offer 'degrade (cache|source) [^ ]+' -a 'off cache_only fallback_only bypass'
__levee_offer 'degrade source [^ ]+' -a 'notice warning error critical'

functions --erase __levee_offer
