#pragma once

#include <curl/curl.h>

#include <array>
#include <memory>
#include <string>

#include <levee/options.hpp>

#include "source/trip.hpp"

namespace levee::source::http {

struct Response {
  long status = 0;
  std::string body;
  /// Where a redirect points.
  std::string location;
};

/// Makes one request at a time, and keeps its connection for the next. It asks for no compression,
/// since libcurl takes a compressed body that is cut short for a whole one.
class Client {
 public:
  explicit Client(const SourceOptions& options);

  /// Past any proxy that the environment names, and through a Unix socket if there is a path.
  void go_direct(const std::string& socket_path);

  /// Throws std::runtime_error, which quotes no more of the URL than its host.
  Response get(const std::string& url, const Cancelled& cancelled);
  Response post(const std::string& url, const std::string& body, const Cancelled& cancelled);

 private:
  Response request(const std::string& url, const Cancelled& cancelled);
  CURLcode perform(const Cancelled& cancelled);

  std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers_{nullptr, curl_slist_free_all};
  std::unique_ptr<CURLM, CURLMcode (*)(CURLM*)> multi_{curl_multi_init(), curl_multi_cleanup};
  std::unique_ptr<CURL, void (*)(CURL*)> easy_{curl_easy_init(), curl_easy_cleanup};
  std::array<char, CURL_ERROR_SIZE> error_{};
};

}  // namespace levee::source::http
