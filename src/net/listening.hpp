#pragma once

#include <chrono>
#include <filesystem>
#include <functional>
#include <stdexcept>
#include <string>
#include <utility>

#include "net/address.hpp"
#include "net/asio.hpp"

namespace levee::net {

/// A listening socket. Once it has started, only its context's thread may use it.
class Listening {
 public:
  /// Fills in the port of `address`. Throws std::runtime_error.
  Listening(asio::io_context& io, Address& address)
      : acceptor_(open(io, address)), pause_(io), path_(address.path) {}
  Listening(const Listening&) = delete;
  Listening& operator=(const Listening&) = delete;
  ~Listening() {
    std::error_code ignored;
    if (!path_.empty()) std::filesystem::remove(path_, ignored);
  }

  struct Handlers {
    /// Whose the next socket is to be.
    std::function<IoExecutor()> executor;
    std::function<void(Socket)> admit;
    /// After `close`, when no other will be called.
    std::function<void()> on_end = [] {};
  };

  void start(Handlers handlers) {
    handlers_ = std::move(handlers);
    asio::post(acceptor_.get_executor(), [this] { accept(); });
  }

  void close() {
    IoError ignored;
    acceptor_.close(ignored);
    pause_.cancel();
  }

 private:
  static Acceptor open(asio::io_context& io, Address& address) try {
    if (address.is_unix()) {
      remove_if_abandoned(io, address.path);
      const Acceptor::endpoint_type endpoint = asio::local::stream_protocol::endpoint(address.path);
      return {io.get_executor(), endpoint};
    }
    asio::basic_socket_acceptor<asio::ip::tcp, IoExecutor> acceptor(
        io.get_executor(), {asio::ip::make_address(address.host), address.port});
    address.port = acceptor.local_endpoint().port();
    return {std::move(acceptor)};
  } catch (const boost::system::system_error& error) {
    throw std::runtime_error("cannot listen on " + address.to_string() + ": " +
                             error.code().message());
  }

  /// Removes the socket file of a server that died, and nothing else.
  static void remove_if_abandoned(asio::io_context& io, const std::string& path) {
    std::error_code ignored;
    if (!std::filesystem::is_socket(path, ignored)) return;
    IoError error;
    asio::local::stream_protocol::socket(io).connect(path, error);
    if (error == asio::error::connection_refused) std::filesystem::remove(path, ignored);
  }

  void accept() {
    if (!acceptor_.is_open()) return handlers_.on_end();
    acceptor_.async_accept(handlers_.executor(), [this](IoError error, Socket socket) {
      if (!error) handlers_.admit(std::move(socket));
      if (!error || !acceptor_.is_open()) return accept();
      // Out of descriptors, most likely. Trying again at once would spin.
      pause_.expires_after(std::chrono::milliseconds(50));
      pause_.async_wait([this](IoError /*cancelled*/) { accept(); });
    });
  }

  Acceptor acceptor_;
  asio::steady_timer pause_;
  std::string path_;
  Handlers handlers_;
};

}  // namespace levee::net
