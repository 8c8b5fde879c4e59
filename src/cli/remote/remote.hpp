#pragma once

#include <functional>
#include <optional>
#include <string>

#include "cli/failure.hpp"
#include "source/http/client.hpp"
#include "text/json.hpp"

namespace levee::cli {

using text::Json;

/// What every command that talks to a node takes.
struct RemoteOptions {
  /// An address or a URL.
  std::string admin;
  std::string config;
  std::string ca_file;
  bool as_json = false;
};

/// A running node's HTTP API. Its members throw Failure.
class Remote {
 public:
  explicit Remote(const RemoteOptions& options);

  Json get(const std::string& path);
  Json post(const std::string& path, const Json& body);
  /// Posts, and waits for the job if that begins one, with a bar on a terminal. Returns its end.
  Json run_job(const std::string& path, const Json& body, const std::string& title);

  /// Prints the reply as JSON if that was asked for, and else has `for_people` do so.
  void show(const Json& reply, const std::function<void()>& for_people) const;

 private:
  Json request(const std::string& path, const std::string* body);
  [[noreturn]] void fail(ExitCode code, const std::string& why) const;

  bool as_json_;
  /// For messages.
  std::string place_;
  std::string base_url_;
  std::optional<source::http::Client> client_;
};

}  // namespace levee::cli
