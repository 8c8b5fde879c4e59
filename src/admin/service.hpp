#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "admin/gate.hpp"
#include "admin/listener.hpp"
#include "admin/scenario.hpp"
#include "local/published.hpp"

namespace levee::admin {

class Api;

/// An engine's admin port.
class Service {
 public:
  /// Is listening when it returns. Throws std::runtime_error if it cannot. Any thread may call
  /// `is_ready`, which must be quick.
  Service(engine::Engine& engine, Gate gate, std::function<bool()> is_ready,
          std::vector<Scenario> scenarios = {});
  ~Service();

  /// With the port that the system chose, if it was asked to.
  [[nodiscard]] const net::Address& address() const { return address_; }
  [[nodiscard]] std::string url() const;
  /// Its address must be the same.
  void set_gate(Gate gate) { gate_.set(std::move(gate)); }

 private:
  [[nodiscard]] std::optional<Response> screen(const Request& request) const;

  local::Published<Gate> gate_;
  net::Address address_;
  std::function<bool()> is_ready_;
  std::unique_ptr<Api> api_;
  Listener listener_;
};

}  // namespace levee::admin
