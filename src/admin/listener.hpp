#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "admin/http.hpp"
#include "net/address.hpp"
#include "net/tls.hpp"

namespace levee::admin {

/// Speaks HTTP/1.1 on a thread of its own, within fixed limits of size, time and connections.
class Listener {
 public:
  struct Handlers {
    std::function<net::Certificate()> certificate;
    /// Sees a request before its body, and must be quick. What it answers goes no further.
    std::function<std::optional<Response>(const Request&)> screen;
    /// May block. It runs on a few other threads.
    std::function<Response(const Request&)> answer;
  };

  /// Fills in the port of `address`. Throws std::runtime_error.
  Listener(net::Address& address, Handlers handlers);
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;
  /// Waits for the handlers that are running.
  ~Listener();

 private:
  class Exchange;
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace levee::admin
