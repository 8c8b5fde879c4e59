#include "cli/remote/usage.hpp"

#include <memory>

#include "cli/remote/commands.hpp"

namespace levee::cli {
namespace {

/// Of all these commands, of which only one runs.
struct RemoteArguments {
  RemoteOptions remote;
  std::string kind;
  std::string name;
  std::string to;
  std::vector<std::string> names;
  std::vector<std::string> tags;
  std::optional<std::string> spread;
  std::optional<std::string> hold;
  std::optional<std::string> window;
  bool flag = false;
  std::size_t shown = 20;
  std::size_t sample = 1000;
  std::size_t threshold = 0;
};

class RemoteCommands {
 public:
  using Run = void (*)(Remote&, const RemoteArguments&);

  CLI::App& add(CLI::App& parent, const std::string& name, const std::string& help, Run run) const {
    CLI::App& command = *parent.add_subcommand(name, help);
    RemoteOptions& remote = given->remote;
    const auto add_option = [&](const char* option, std::string& value, const char* type,
                                const char* text) {
      command.add_option(option, value, text)->type_name(type)->group("Reaching the node");
    };
    add_option("--admin", remote.admin, "ADDRESS",
               "Its admin port or URL, or LEVEE_ADMIN; the token is in LEVEE_TOKEN");
    add_option("--config", remote.config, "FILE",
               "Its configuration, which has both; by default levee.toml");
    add_option("--ca-file", remote.ca_file, "FILE",
               "The authorities to check its certificate against");
    command.add_flag("--json", remote.as_json, "Print JSON");
    command.callback([arguments = given, &command, run] {
      if (!command.get_subcommands().empty()) return;
      Remote node(arguments->remote);
      run(node, *arguments);
    });
    return command;
  }

  std::shared_ptr<RemoteArguments> given = std::make_shared<RemoteArguments>();
};

Json or_null(const std::optional<std::string>& text) { return text ? Json(*text) : Json(); }

void add_hot(CLI::App& app, const RemoteCommands& commands) {
  RemoteArguments& given = *commands.given;
  CLI::App& hot =
      commands.add(app, "hot", "List hot keys, their rules and big values, or change them",
                   [](Remote& node, const auto&) { list_hot(node); });
  hot.require_subcommand(0, 1);
  const auto add_hold = [&](CLI::App& command, const char* help) {
    command.add_option("--hold", given.hold, help)->type_name("TIME");
  };
  const auto add_scope = [&](CLI::App& command) {
    command.add_option("KIND", given.kind, "Whether TEXT is a whole key")
        ->required()
        ->check(CLI::IsMember({"prefix", "key"}));
    command.add_option("TEXT", given.name, "The prefix or the key")->required();
  };

  CLI::App& mark = commands.add(hot, "mark", "Make a key hot", [](Remote& node, const auto& a) {
    change(node, "hot/mark", {{"key", a.name}, {"hold", or_null(a.hold)}}, "marked " + a.name);
  });
  mark.add_option("KEY", given.name)->required();
  add_hold(mark, "For this long, and not until it is unmarked");
  commands
      .add(hot, "unmark", "End a key's heat",
           [](Remote& node, const auto& a) {
             change(node, "hot/unmark", {{"key", a.name}}, "unmarked " + a.name);
           })
      .add_option("KEY", given.name)
      ->required();

  CLI::App& rule =
      commands.add(hot, "rule", "Add or replace a rule", [](Remote& node, const auto& a) {
        change(node, "hot/rule",
               {{a.kind, a.name},
                {"threshold", a.threshold},
                {"window", or_null(a.window)},
                {"hold", or_null(a.hold)}},
               "the rule is set");
      });
  add_scope(rule);
  rule.add_option("THRESHOLD", given.threshold, "Reads over all nodes within the window")
      ->required()
      ->check(CLI::Range(0, 1'000'000'000).description(""));
  rule.add_option("--window", given.window, "By default 1s")->type_name("TIME");
  add_hold(rule, "How long a key stays hot; by default 60s");
  add_scope(commands.add(hot, "reset", "Bring back each node's own rule, if it has one",
                         [](Remote& node, const auto& a) {
                           change(node, "hot/reset", {{a.kind, a.name}}, "the rule is reset");
                         }));
}

}  // namespace

void add_remote_commands(CLI::App& app) {
  const RemoteCommands commands;
  RemoteArguments& given = *commands.given;
  const auto add = [&](const char* name, const char* help, RemoteCommands::Run run) -> CLI::App& {
    return commands.add(app, name, help, run);
  };

  add("status", "Show how a running group is doing",
      [](Remote& node, const auto&) { status(node); });

  CLI::App& most_read = add("top", "List the most read keys",
                            [](Remote& node, const auto& a) { top(node, a.flag, a.shown); });
  most_read.add_flag("--bytes", given.flag, "By bytes, and not by reads");
  most_read.add_option("-n,--count", given.shown, "How many")
      ->capture_default_str()
      ->check(CLI::Range(1, 100));

  CLI::App& explaining = add("explain", "Say where a key is, how old, and what last invalidated it",
                             [](Remote& node, const auto& a) { explain(node, a.name, a.flag); });
  explaining.add_option("KEY", given.name)->required();
  explaining.add_flag("--value", given.flag, "Show its value too");

  CLI::App& invalidating =
      add("invalidate", "Invalidate keys or tags on every node",
          [](Remote& node, const auto& a) { invalidate(node, a.names, a.tags); });
  invalidating.add_option("KEY", given.names, "Or - for one a line on standard input");
  invalidating.add_option("--tag", given.tags, "All entries that have it")
      ->allow_extra_args(false)
      ->type_name("TAG");

  CLI::App& clearing = add("clear", "Invalidate a whole cache on every node",
                           [](Remote& node, const auto& a) { clear(node, a.name, a.spread); });
  clearing.add_option("CACHE", given.name)->required();
  clearing
      .add_option("--spread", given.spread,
                  "Key by key over this time, such as 1m, to spare the source")
      ->type_name("TIME");

  add("warm", "Load a cache's keys before they are read",
      [](Remote& node, const auto& a) { warm(node, a.name); })
      .add_option("CACHE", given.name)
      ->required();

  add_hot(app, commands);

  CLI::App& degrading = add("degrade", "Degrade a cache or a source by hand, on every node",
                            [](Remote& node, const auto& a) {
                              change(node, "degrade", {{a.kind, a.name}, {"to", a.to}},
                                     a.kind + ' ' + a.name + " is set to " + a.to);
                            });
  degrading.add_option("KIND", given.kind)->required()->check(CLI::IsMember({"cache", "source"}));
  degrading.add_option("NAME", given.name)->required();
  degrading
      .add_option("TO", given.to,
                  "off, cache_only, fallback_only or bypass; for a source also notice, warning, "
                  "error or critical")
      ->required();

  CLI::App& auditing = add("audit", "Compare cached entries with their source",
                           [](Remote& node, const auto& a) { audit(node, a.names, a.sample); });
  auditing.add_option("CACHE", given.names, "By default all");
  auditing.add_option("--sample", given.sample, "Entries of each")
      ->capture_default_str()
      ->check(CLI::Range(1, 100'000));
}

}  // namespace levee::cli
