#pragma once

#include <stdexcept>
#include <string>

namespace levee::admin {

struct Request {
  std::string method = "GET";
  /// The path and the query.
  std::string target{};
  std::string host{};
  std::string origin{};
  std::string authorization{};
  std::string body{};

  [[nodiscard]] std::string_view path() const {
    return std::string_view(target).substr(0, target.find('?'));
  }
};

struct Response {
  unsigned status = 200;
  std::string body{};
  std::string type = "application/json";
};

/// Why a request is not done.
class Refusal : public std::runtime_error {
 public:
  Refusal(unsigned status, const std::string& why) : std::runtime_error(why), status_(status) {}

  [[nodiscard]] Response response() const;

 private:
  unsigned status_;
};

}  // namespace levee::admin
