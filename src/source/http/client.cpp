#include "source/http/client.hpp"

#include <stdexcept>

#include <fmt/format.h>

namespace levee::source::http {
namespace {

std::size_t add_to_body(const char* data, std::size_t /*one*/, std::size_t size, void* body) {
  std::string& text = *static_cast<std::string*>(body);
  if (text.size() + size > max_value_size) return 0;
  text.append(data, size);
  return size;
}

std::size_t note_header(const char* line, std::size_t /*one*/, std::size_t size,
                        void* is_complete) {
  if (size <= 2 && std::string_view(line, size).ends_with('\n'))
    *static_cast<bool*>(is_complete) = true;
  return size;
}

}  // namespace

Client::Client(const SourceOptions& options) {
  if (!multi_ || !easy_) throw std::bad_alloc();
  for (const auto& [name, value] : options.headers) {
    // libcurl would take `Name:` alone as an order to leave the header out.
    const std::string line = value.empty() ? name + ";" : fmt::format("{}: {}", name, value);
    headers_.reset(curl_slist_append(headers_.release(), line.c_str()));
  }
  CURL* const easy = easy_.get();
  curl_easy_setopt(easy, CURLOPT_HTTPHEADER, headers_.get());
  curl_easy_setopt(easy, CURLOPT_USERAGENT, "levee");
  curl_easy_setopt(easy, CURLOPT_HEADERFUNCTION, note_header);
  curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, error_.data());
  curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, add_to_body);
  if (!options.ca_file.empty()) curl_easy_setopt(easy, CURLOPT_CAINFO, options.ca_file.c_str());
}

void Client::go_direct(const std::string& socket_path) {
  curl_easy_setopt(easy_.get(), CURLOPT_PROXY, "");
  if (!socket_path.empty())
    curl_easy_setopt(easy_.get(), CURLOPT_UNIX_SOCKET_PATH, socket_path.c_str());
}

Response Client::get(const std::string& url, const Cancelled& cancelled) {
  curl_easy_setopt(easy_.get(), CURLOPT_HTTPGET, 1L);
  return request(url, cancelled);
}

Response Client::post(const std::string& url, const std::string& body, const Cancelled& cancelled) {
  curl_easy_setopt(easy_.get(), CURLOPT_COPYPOSTFIELDS, body.c_str());
  return request(url, cancelled);
}

Response Client::request(const std::string& url, const Cancelled& cancelled) {
  Response response;
  error_[0] = '\0';
  CURL* const easy = easy_.get();
  CURLcode code = curl_easy_setopt(easy, CURLOPT_URL, url.c_str());
  curl_easy_setopt(easy, CURLOPT_WRITEDATA, &response.body);
  bool has_all_headers = false;
  curl_easy_setopt(easy, CURLOPT_HEADERDATA, &has_all_headers);
  if (code == CURLE_OK) code = perform(cancelled);
  if (code == CURLE_OK && !has_all_headers)
    throw std::runtime_error("the service hung up within the headers");
  if (code == CURLE_WRITE_ERROR) throw std::runtime_error(value_too_large);
  if (code != CURLE_OK)
    throw std::runtime_error(error_[0] != '\0' ? error_.data() : curl_easy_strerror(code));

  const char* location = nullptr;
  curl_easy_getinfo(easy, CURLINFO_RESPONSE_CODE, &response.status);
  curl_easy_getinfo(easy, CURLINFO_REDIRECT_URL, &location);
  if (location != nullptr) response.location = location;
  return response;
}

CURLcode Client::perform(const Cancelled& cancelled) {
  // The easy interface would ask whether to stop only once a second.
  CURLM* const multi = multi_.get();
  curl_multi_add_handle(multi, easy_.get());
  int running = 0;
  while (curl_multi_perform(multi, &running) == CURLM_OK && running > 0 && !cancelled()) {
    curl_multi_poll(multi, nullptr, 0, static_cast<int>(cancellation_tick.count()), nullptr);
  }
  int more = 0;
  const CURLMsg* const outcome = curl_multi_info_read(multi, &more);
  const CURLcode code = outcome == nullptr ? CURLE_OPERATION_TIMEDOUT : outcome->data.result;
  curl_multi_remove_handle(multi, easy_.get());
  return code;
}

}  // namespace levee::source::http
