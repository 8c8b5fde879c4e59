#include "admin/listener.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <list>
#include <thread>
#include <utility>

#include <fmt/format.h>

#include "local/threads.hpp"
#include "local/worker_pool.hpp"
#include "net/listening.hpp"
#include "text/names.hpp"

// These must see what net/asio.hpp defines.
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>

namespace levee::admin {
namespace {

namespace asio = net::asio;
namespace http = boost::beast::http;

constexpr std::size_t most_connections = 128;
constexpr std::uint32_t longest_head = 16 << 10;
constexpr std::size_t longest_body = 4 << 20;
/// For a request to come, be answered and be taken.
constexpr std::chrono::seconds longest_exchange{30};

std::string text_of(boost::beast::string_view text) { return {text.data(), text.size()}; }

std::string head_of(const Response& response, bool keeps_alive) {
  return fmt::format(
      "HTTP/1.1 {} {}\r\nContent-Type: {}\r\nContent-Length: {}\r\nConnection: {}\r\n{}"
      "Cache-Control: no-store\r\nX-Content-Type-Options: nosniff\r\n"
      "Cross-Origin-Resource-Policy: same-origin\r\nContent-Security-Policy: default-src 'self'; "
      "frame-ancestors 'none'; base-uri 'none'; form-action 'none'\r\n\r\n",
      response.status, text_of(http::obsolete_reason(http::int_to_status(response.status))),
      response.type, response.body.size(), keeps_alive ? "keep-alive" : "close",
      response.status == 401 ? "WWW-Authenticate: Bearer\r\n" : "");
}

}  // namespace

struct Listener::State {
  State(net::Address& address, Handlers its_handlers)
      : handlers(std::move(its_handlers)), socket(io, address) {}

  Handlers handlers;
  asio::io_context io{1};
  net::Listening socket;
  /// The one that has been quiet for longest comes first.
  std::list<std::shared_ptr<Exchange>> exchanges;
  local::WorkerPool workers{"levee-api", 4};
  std::thread thread;
};

/// One connection, with one request at a time.
class Listener::Exchange : public std::enable_shared_from_this<Exchange> {
 public:
  Exchange(State& state, net::Socket socket)
      : state_(state), socket_(std::move(socket)), timer_(state.io) {
    if (const net::Certificate certificate = state.handlers.certificate())
      tls_.emplace(certificate);
    net::IoError ignored;  // a Unix socket has no such option
    socket_.set_option(asio::ip::tcp::no_delay(true), ignored);
  }

  void begin_request() {
    parser_.emplace();
    parser_->header_limit(longest_head);
    parser_->body_limit(longest_body);
    request_ = {};
    state_.exchanges.remove(shared_from_this());
    state_.exchanges.push_back(shared_from_this());
    timer_.expires_after(longest_exchange);
    timer_.async_wait([self = shared_from_this()](net::IoError cancelled) {
      if (!cancelled) self->close();
    });
    parse();
  }

  void close() {
    is_closed_ = true;
    net::IoError ignored;
    socket_.close(ignored);
    timer_.cancel();
    state_.exchanges.remove(shared_from_this());
  }

 private:
  using Step = void (Exchange::*)();

  void read(Step next) {
    socket_.async_read_some(asio::buffer(wire_), [this, self = shared_from_this(), next](
                                                     net::IoError error, std::size_t size) {
      const std::string_view bytes(wire_.data(), size);
      const auto take = [&](std::string_view text) { input_ += text; };
      if (!tls_) take(bytes);
      if (error || (tls_ && !tls_->decrypt(bytes, take))) return close();
      write("", next);
    });
  }

  void write(std::string_view text, Step next) {
    if (tls_ && !text.empty()) tls_->encrypt(text);
    output_ = tls_ ? std::exchange(tls_->outgoing, {}) : std::string(text);
    send(output_, next);
  }

  void send(std::string_view rest, Step next) {
    if (is_closed_) return;
    if (rest.empty()) return (this->*next)();
    socket_.async_write_some(asio::buffer(rest), [self = shared_from_this(), rest, next](
                                                     net::IoError error, std::size_t size) {
      error ? self->close() : self->send(rest.substr(size), next);
    });
  }

  void parse() {
    net::IoError error;
    std::string_view rest = input_;
    const bool had_head = parser_->is_header_done();
    while (!rest.empty() && !error && !parser_->is_done() && parser_->is_header_done() == had_head)
      rest.remove_prefix(parser_->put(asio::buffer(rest), error));
    input_.erase(0, input_.size() - rest.size());
    if (error == http::error::body_limit || error == http::error::header_limit ||
        input_.size() > 4 * longest_head)
      return respond(
          Refusal(413, "a request may have 16 KiB of headers and 4 MiB of body").response());
    if (error && error != http::error::need_more)
      return respond(Refusal(400, "this is no HTTP request: " + error.message()).response());
    if (parser_->is_header_done() != had_head) return screen();
    parser_->is_done() ? hand_over() : read(&Exchange::parse);
  }

  void screen() {
    const auto& head = parser_->get();
    request_ = {text_of(head.method_string()), text_of(head.target()),
                text_of(head[http::field::host]), text_of(head[http::field::origin]),
                text_of(head[http::field::authorization])};
    if (const std::optional<Response> response = state_.handlers.screen(request_))
      return respond(*response);
    const bool awaits_leave = text::is_word(text_of(head[http::field::expect]), "100-continue");
    write(awaits_leave ? "HTTP/1.1 100 Continue\r\n\r\n" : "", &Exchange::parse);
  }

  void hand_over() {
    request_.body = std::move(parser_->get().body());
    state_.workers.post([this, self = shared_from_this()]() mutable {
      Response response = is_closed_ ? Response() : state_.handlers.answer(request_);
      asio::post(state_.io,
                 [self = std::move(self), ready = std::move(response)] { self->respond(ready); });
    });
  }

  void respond(const Response& response) {
    const bool keeps_alive = parser_->is_done() && parser_->keep_alive();
    write(head_of(response, keeps_alive) + (request_.method == "HEAD" ? "" : response.body),
          keeps_alive ? &Exchange::begin_request : &Exchange::end);
  }

  void end() {
    if (tls_) tls_->end();
    write("", &Exchange::linger);
  }

  /// Closing with input unread would reset the connection, and the client might lose the response.
  void linger() {
    net::IoError ignored;
    socket_.shutdown(net::Socket::shutdown_send, ignored);
    input_.clear();
    read(&Exchange::linger);
  }

  State& state_;
  net::Socket socket_;
  asio::steady_timer timer_;
  std::optional<net::Tls> tls_;
  std::array<char, longest_head> wire_{};
  std::string input_;
  std::string output_;
  std::optional<http::request_parser<http::string_body>> parser_;
  Request request_;
  std::atomic<bool> is_closed_{false};
};

Listener::Listener(net::Address& address, Handlers handlers)
    : state_(std::make_unique<State>(address, std::move(handlers))) {
  State& state = *state_;
  state.socket.start({.executor = [&state] { return state.io.get_executor(); },
                      .admit =
                          [&state](net::Socket socket) {
                            // Those that say nothing must not keep a health check out.
                            if (state.exchanges.size() >= most_connections)
                              std::shared_ptr(state.exchanges.front())->close();
                            std::make_shared<Exchange>(state, std::move(socket))->begin_request();
                          }});
  state.thread = local::start_thread("levee-admin", [&state] { state.io.run(); });
}

Listener::~Listener() {
  state_->io.stop();
  state_->thread.join();
  while (!state_->exchanges.empty()) std::shared_ptr(state_->exchanges.front())->close();
  state_->workers.close();
}

}  // namespace levee::admin
