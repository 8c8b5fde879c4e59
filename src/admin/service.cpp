#include "admin/service.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "admin/api.hpp"
#include "admin/page.hpp"
#include "engine/node_loader.hpp"
#include "net/host.hpp"

namespace levee {
namespace admin {
namespace {

std::optional<Response> page_at(std::string_view path) {
  static const std::map<std::string_view, std::string> types{{".html", "text/html"},
                                                             {".css", "text/css"},
                                                             {".js", "text/javascript"},
                                                             {".svg", "image/svg+xml"}};
  if (!path.starts_with('/')) return std::nullopt;
  const auto files = page_files();
  const auto file =
      std::ranges::find(files, path == "/" ? "index.html" : path.substr(1), &PageFile::name);
  if (file == files.end()) return std::nullopt;
  return Response{200, std::string(file->text),
                  types.at(file->name.substr(file->name.rfind('.'))) + "; charset=utf-8"};
}

}  // namespace

Service::Service(engine::Engine& engine, Gate gate, std::function<bool()> is_ready,
                 std::vector<Scenario> scenarios)
    : gate_(std::move(gate)),
      address_(gate_->address()),
      is_ready_(std::move(is_ready)),
      api_(std::make_unique<Api>(engine, std::move(scenarios))),
      listener_(address_,
                {.certificate = [this] { return gate_->certificate(); },
                 .screen = [this](const Request& request) { return screen(request); },
                 .answer = [this](const Request& request) { return api_->answer(request); }}) {}

Service::~Service() = default;

std::string Service::url() const {
  if (address_.is_unix()) return address_.to_string();
  net::Address shown = address_;
  if (shown.host == "0.0.0.0" || shown.host == "::") shown.host = net::host_name();
  return (gate_->certificate() ? "https://" : "http://") + shown.to_string();
}

std::optional<Response> Service::screen(const Request& request) const try {
  const std::string_view path = request.path();
  const bool only_looks = request.method == "GET" || request.method == "HEAD";
  if (!only_looks && request.method != "POST")
    throw Refusal(405, "only GET, HEAD and POST are served");
  // They tell nothing, and probes send whatever Host they like.
  if (only_looks && path == "/healthz") return Response{200, "ok\n", "text/plain"};
  if (only_looks && path == "/readyz")
    return is_ready_() ? Response{200, "ready\n", "text/plain"}
                       : Response{503, "starting or stopping\n", "text/plain"};
  gate_->check_site(request);
  if (std::optional<Response> file = only_looks ? page_at(path) : std::nullopt) return file;
  gate_->check_token(request);
  return std::nullopt;
} catch (const Refusal& refusal) {
  return refusal.response();
}

}  // namespace admin

Admin::Admin(const Node& node, const AdminOptions& options) {
  const auto is_ready = [engine = node.engine_] {
    return std::ranges::all_of(engine->caches(), [](const engine::Cache* cache) {
      return cache->opened() == nullptr || cache->opened()->is_ready();
    });
  };
  service_ = std::make_shared<admin::Service>(*node.engine_, admin::Gate(options), is_ready);
}

Admin::Admin(Admin&&) noexcept = default;
Admin& Admin::operator=(Admin&&) noexcept = default;
Admin::~Admin() = default;

std::string Admin::url() const { return service_->url(); }

}  // namespace levee
