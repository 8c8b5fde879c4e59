#pragma once

#include <functional>
#include <string>
#include <utility>

#include <fmt/format.h>

#include "support/socket.hpp"

namespace levee::test {

struct HttpRequest {
  std::string target;
  /// The request line and the headers.
  std::string head;
  std::string body{};
};

/// `headers` are whole lines.
inline std::string http_response(int status, const std::string& body,
                                 const std::string& headers = "") {
  return fmt::format("HTTP/1.1 {} Status\r\nContent-Length: {}\r\n{}\r\n{}", status, body.size(),
                     headers, body);
}

/// Answers each request with the bytes that a function gives, and then hangs up if they say so.
class HttpServer {
 public:
  using Answer = std::function<std::string(const HttpRequest&)>;

  explicit HttpServer(Answer answer)
      : answer_(std::move(answer)), listener_([this](const Socket& client, const auto& is_closing) {
          serve(client, is_closing);
        }) {}

  [[nodiscard]] std::string url() const {
    return fmt::format("http://127.0.0.1:{}", listener_.port());
  }

  std::atomic<int> connections{0};
  std::atomic<int> hangups{0};

 private:
  static std::size_t body_size(const std::string& head) {
    const std::string field = "\nContent-Length: ";
    const std::size_t at = head.find(field);
    return at == std::string::npos ? 0 : std::stoul(head.substr(at + field.size()));
  }

  void serve(const Socket& client, const std::atomic<bool>& is_closing) {
    ++connections;
    for (std::string head; !is_closing;) {
      if (!client.is_readable(10)) continue;
      const std::string more = client.receive();
      hangups += more.empty() ? 1 : 0;
      if (more.empty()) return;
      const std::size_t end = head.append(more).find("\r\n\r\n");
      if (end == std::string::npos || head.size() < end + 4 + body_size(head)) continue;
      const std::size_t target = head.find(' ') + 1;
      const std::string response = answer_({head.substr(target, head.find(' ', target) - target),
                                            head.substr(0, end + 4), head.substr(end + 4)});
      head.clear();
      if (!client.write(response) || response.find("Connection: close") != std::string::npos)
        return;
    }
  }

  Answer answer_;
  Listener listener_;
};

}  // namespace levee::test
