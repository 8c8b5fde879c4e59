#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <exception>
#include <stdexcept>
#include <string>
#include <system_error>

#include <fmt/format.h>
#include <spdlog/spdlog.h>
#include <CLI/CLI.hpp>
#include <levee/error.hpp>

#include "cli/commands.hpp"
#include "cli/failure.hpp"
#include "cli/logging.hpp"
#include "cli/remote/usage.hpp"
#include "config/units.hpp"
#include "text/names.hpp"
#include "text/numbers.hpp"

namespace levee::cli {
namespace {

/// Adds an option whose text goes to `read`, which throws std::invalid_argument to refuse it.
template <class Read>
CLI::Option* add_parsed(CLI::App& command, const std::string& name, const std::string& help,
                        Read read) {
  return command.add_option(name, help)->expected(1)->each([read](const std::string& text) {
    try {
      read(text);
    } catch (const std::invalid_argument& error) {
      throw CLI::ValidationError(error.what());
    }
  });
}

bool is_url(const std::string& word) { return word.find("://") != std::string::npos; }

struct Arguments {
  config::ServerOptions demonstration;
  InitOptions initial;
  std::string file = "levee.toml";
  SimulateOptions simulation;
};

void add_demo(CLI::App& app, config::ServerOptions& options) {
  CLI::App& command =
      *app.add_subcommand("demo", "Serve a generated shop, with traffic on it and a dashboard");
  const auto add_address = [&](const char* name, const char* help, auto& address,
                               const net::Address& usual) {
    add_parsed(
        command, name, help,
        [&address](const std::string& text) {
          const net::Address given = net::Address::parse(text);
          if (!given.is_local())
            throw std::invalid_argument("the demo has no password; use 127.0.0.1 or unix:PATH");
          address = given;
        })
        ->type_name("ADDRESS")
        ->default_str(usual.to_string());
  };
  add_address("--listen", "Where to listen; port 0 picks a free one", options.listen,
              options.listen);
  add_address("--admin", "The same for the dashboard", options.admin, options.admin_address());
  command.callback([&options] { demo(options); });
}

void add_init(CLI::App& app, InitOptions& options) {
  CLI::App& command = *app.add_subcommand("init", "Print a levee.toml with a cache for each table");
  command
      .add_option("DATABASE", options.database, "A SQLite file, or a postgresql:// or mysql:// URL")
      ->required();
  command.add_option("--tables", options.tables, "Only these tables")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->type_name("NAME,...");
  command.footer("Example: levee init shop.db > levee.toml");
  command.callback([&options] { init(options); });
}

void add_file_command(CLI::App& app, const std::string& name, const std::string& help,
                      std::string& file, void (*run)(const std::filesystem::path&)) {
  CLI::App& command = *app.add_subcommand(name, help);
  command.add_option("FILE", file, "The configuration")->capture_default_str();
  command.callback([&file, run] {
    if (is_url(file))
      throw OptionError("FILE is a configuration, not a URL; levee init writes one");
    run(file);
  });
}

void add_simulate(CLI::App& app, SimulateOptions& options) {
  CLI::App& command = *app.add_subcommand("simulate", "Print hit ratio by cache size for a trace");
  command.add_option("TRACE", options.trace, "A file with one key a line, or - for standard input")
      ->required();
  add_parsed(command, "--sizes", "Cache sizes in entries, such as 1000,50000",
             [&options](const std::string& list) {
               for (const std::string& item : CLI::detail::split(list, ',')) {
                 const std::size_t size = text::read_number<std::uint32_t>(item).value_or(0);
                 if (size == 0 || item.starts_with('0')) {
                   throw std::invalid_argument("write numbers of entries, such as 1000,50000");
                 }
                 options.sizes.push_back(size);
               }
             })
      ->type_name("N,...");
  add_parsed(command, "--value-size", "A typical value's size, such as 2kB; adds the memory needed",
             [&options](const std::string& text) {
               options.value_size = config::parse_size(text);
               if (options.value_size > std::size_t{64} << 20U) {
                 throw std::invalid_argument("it can be at most 64 MiB");
               }
             })
      ->type_name("SIZE");
  command.callback([&options] { simulate(options); });
}

std::string usage_error(const CLI::App* app, const CLI::Error& error) {
  // A URL in the wrong place would be quoted, password and all.
  const std::vector<std::string> extras = app->remaining(true);
  if (std::ranges::any_of(extras, is_url))
    return "levee: a URL goes once, after init or --admin\nSee 'levee --help'.\n";
  if (!app->get_subcommands().empty()) {
    return fmt::format("levee: {}\nSee 'levee {} --help'.\n", error.what(),
                       app->get_subcommands().front()->get_name());
  }
  if (app->remaining().empty()) return app->help();
  std::vector<std::string> commands;
  for (const CLI::App* command : app->get_subcommands({})) commands.push_back(command->get_name());
  const std::string typed = app->remaining().front();
  commands.insert(commands.end(), {"--help", "--version"});
  return fmt::format("levee: unknown {} '{}'{}\nSee 'levee --help'.\n",
                     typed.starts_with('-') ? "option" : "command", typed,
                     text::did_you_mean(typed, commands));
}

int run(int argc, char** argv) {
  start_logging(config::LogFormat::text);
  CLI::App app("Levee keeps read load off a database. It speaks the Redis protocol.", "levee");
  app.set_version_flag("--version", "levee " LEVEE_VERSION);
  app.require_subcommand(1);
  app.failure_message(usage_error);

  Arguments arguments;
  add_demo(app, arguments.demonstration);
  add_init(app, arguments.initial);
  add_file_command(app, "check", "Validate a configuration and say what to change", arguments.file,
                   check);
  add_file_command(app, "serve", "Run a node until SIGTERM or Ctrl-C; SIGHUP reloads its file",
                   arguments.file, serve);
  add_simulate(app, arguments.simulation);
  add_remote_commands(app);
  app.footer(
      "To serve your own database:\n"
      "  levee init shop.db > levee.toml\n"
      "  levee serve\n\n"
      "Exit codes: 0 success, 1 failure, 2 bad command line, 3 bad configuration or database,\n"
      "4 the group is unwell or an audit found a mismatch, 5 no node answers, 6 applied only on "
      "that node.");

  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? success : bad_usage;
  }
  spdlog::default_logger()->flush();
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot write the output");
  }
  return success;
}

}  // namespace
}  // namespace levee::cli

int main(int argc, char** argv) {
  using namespace levee::cli;
  try {
    return run(argc, argv);
  } catch (const Failure& error) {
    if (*error.what() != '\0') report_failure(error.what());
    return error.code;
  } catch (const std::exception& error) {
    report_failure(error.what());
    return dynamic_cast<const levee::OptionError*>(&error) != nullptr ? bad_configuration : failure;
  }
}
