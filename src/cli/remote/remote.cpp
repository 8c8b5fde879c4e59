#include "cli/remote/remote.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <thread>

#include <fmt/format.h>

#include "config/config.hpp"
#include "net/url.hpp"
#include "text/printable.hpp"

namespace levee::cli {
namespace {

struct Way {
  /// A URL, `HOST:PORT` or `unix:PATH`.
  std::string place = config::ServerOptions().admin_address().to_string();
  std::string token{};
  std::string ca_file{};
};

Way way_in(const std::filesystem::path& file) {
  const config::ServerOptions server = config::load(file, config::Config::Part::admin).server;
  if (!server.has_admin) throw Failure(bad_configuration, file.string() + " has admin = false");
  net::Address address = server.admin_address();
  if (address.host == "0.0.0.0") address.host = "127.0.0.1";
  if (address.host == "::") address.host = "::1";
  return {address.to_string(), server.token(), server.tls_cert};
}

/// A file's token goes only to that file's node.
Way find_way(const RemoteOptions& options) {
  const auto variable = [](const char* name) -> std::string {
    const char* const value = std::getenv(name);
    return value != nullptr ? value : "";
  };
  const std::string admin =
      options.admin.empty() && options.config.empty() ? variable("LEVEE_ADMIN") : options.admin;
  Way way;
  if (!options.config.empty() || (admin.empty() && std::filesystem::exists("levee.toml")))
    way = way_in(options.config.empty() ? "levee.toml" : options.config);
  if (!admin.empty()) way.place = admin;
  if (!options.ca_file.empty()) way.ca_file = options.ca_file;
  if (std::string token = variable("LEVEE_TOKEN"); !token.empty()) way.token = std::move(token);
  if (way.place.find('@') != std::string::npos && !way.place.starts_with("unix:"))
    throw Failure(bad_usage, "--admin takes no password; put the token in LEVEE_TOKEN");
  if (text::printable(way.token) != way.token)
    throw Failure(bad_usage, "the token has a line break or a control character");
  return way;
}

ExitCode exit_code_for(long status) {
  if (status == 503) return pending;
  return status == 400 || status == 404 || status == 413 ? bad_usage : failure;
}

/// Stays on one line of a terminal, and leaves nothing behind.
class ProgressBar {
 public:
  explicit ProgressBar(const std::string& title) : title_(text::printable(title.substr(0, 30))) {}
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() { draw(""); }

  void show(std::size_t done, std::size_t total) const {
    constexpr std::size_t width = 30;
    const std::size_t percent = total == 0 ? 0 : std::min<std::size_t>(100, 100 * done / total);
    draw(fmt::format("{} [{:<{}}] {}%", title_, std::string(percent * width / 100, '#'), width,
                     percent));
  }

 private:
  static void draw(const std::string& line) {
    if (isatty(STDERR_FILENO) == 1) std::fprintf(stderr, "\r\x1b[K%s", line.c_str());
  }

  std::string title_;
};

}  // namespace

Remote::Remote(const RemoteOptions& options) : as_json_(options.as_json) {
  const Way way = find_way(options);
  place_ = way.place;
  const bool is_unix = place_.starts_with("unix:");
  const std::string scheme = is_unix ? "" : net::scheme_of(place_);
  if (!scheme.empty() && scheme != "http" && scheme != "https")
    throw Failure(bad_usage, "--admin takes HOST:PORT, unix:PATH, or an http:// or https:// URL");
  if (!is_unix && scheme.empty()) place_.insert(0, way.ca_file.empty() ? "http://" : "https://");
  base_url_ = is_unix ? "http://localhost" : place_;
  base_url_ += base_url_.ends_with('/') ? "api/" : "/api/";
  SourceOptions settings{.headers = {{"Content-Type", "application/json"}}, .ca_file = way.ca_file};
  if (!way.token.empty()) settings.headers["Authorization"] = "Bearer " + way.token;
  client_.emplace(settings).go_direct(is_unix ? place_.substr(5) : "");
}

Json Remote::get(const std::string& path) { return request(path, nullptr); }

Json Remote::post(const std::string& path, const Json& body) try {
  const std::string bytes = body.dump();
  return request(path, &bytes);
} catch (const Json::type_error&) {
  throw Failure(bad_usage, "the API takes only UTF-8; for other keys, use a Redis client");
}

Json Remote::request(const std::string& path, const std::string* body) {
  source::http::Response response;
  try {
    const source::Cancelled is_late = source::after(std::chrono::seconds(30));
    response = body != nullptr ? client_->post(base_url_ + path, *body, is_late)
                               : client_->get(base_url_ + path, is_late);
  } catch (const std::runtime_error& error) {
    fail(unreachable,
         fmt::format("cannot talk to a node at {}: {}\nSee --admin, --config and --ca-file.",
                     place_, error.what()));
  }
  Json reply = Json::parse(response.body, nullptr, false);
  if (!reply.is_object() || (response.status / 100 != 2 && !reply.contains("error")))
    fail(unreachable, place_ + " is not the admin port of a node");
  if (response.status / 100 == 2) return reply;
  fail(exit_code_for(response.status),
       response.status == 401 ? "the node's token is missing or wrong; put it in LEVEE_TOKEN"
                              : reply["error"].get<std::string>());
}

void Remote::fail(ExitCode code, const std::string& why) const {
  show({{"error", why}}, [] {});
  throw Failure(code, why);
}

Json Remote::run_job(const std::string& path, const Json& body, const std::string& title) {
  const ProgressBar bar(title);
  Json job = post(path, body);
  for (Duration pause(5); job.value("is_running", false);
       pause = std::min(2 * pause, Duration(100))) {
    bar.show(job["done"], job["total"]);
    std::this_thread::sleep_for(pause);
    job = get("job?id=" + job["id"].dump());
  }
  return job;
}

void Remote::show(const Json& reply, const std::function<void()>& for_people) const {
  as_json_ ? fmt::print("{}\n", text::dump_in_ascii(reply)) : for_people();
}

}  // namespace levee::cli
