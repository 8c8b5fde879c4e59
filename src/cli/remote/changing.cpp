#include <utility>

#include <fmt/format.h>

#include "cli/failure.hpp"
#include "cli/key_lines.hpp"
#include "cli/remote/commands.hpp"
#include "cli/remote/tables.hpp"
#include "text/names.hpp"

namespace levee::cli {

void invalidate(Remote& remote, const std::vector<std::string>& keys,
                const std::vector<std::string>& tags) {
  if (keys.empty() && tags.empty())
    throw Failure(bad_usage, "give some keys, - for those on standard input, or --tag");
  // Even if JSON takes six bytes for each, that is within the API's limit.
  constexpr std::size_t batch_bytes = 500'000;
  std::vector<std::string> batch;
  std::size_t bytes = 0;
  std::size_t sent = 0;
  bool is_pending = false;
  const auto send = [&](const std::vector<std::string>& with_tags) {
    try {
      remote.post("invalidate", {{"keys", batch}, {"tags", with_tags}});
    } catch (const Failure& error) {
      is_pending = error.code == pending;
      if (!is_pending)
        throw Failure(
            error.code,
            fmt::format("{}{}", error.what(),
                        sent == 0 ? "" : fmt::format("\nThe first {} are invalidated.", sent)));
    }
    sent += std::exchange(batch, {}).size();
    bytes = 0;
  };
  const auto add = [&](std::string_view key) {
    bytes += batch.emplace_back(key).size() + 1;
    if (bytes > batch_bytes) send({});
  };
  for (const std::string& key : keys) key == "-" ? read_key_lines(key, add) : add(key);
  send(tags);
  if (is_pending)
    throw Failure(
        pending,
        "Redis is out of reach, so only this node has applied it so far, and keeps trying");
  remote.show({{"keys", sent}, {"tags", tags.size()}}, [&] {
    print_line(fmt::format("invalidated {} and {}", text::counted(sent, "key"),
                           text::counted(tags.size(), "tag")));
  });
}

void clear(Remote& remote, const std::string& cache, const std::optional<std::string>& spread) {
  const Json job =
      remote.run_job("clear", {{"cache", cache}, {"spread", spread ? Json(*spread) : Json()}},
                     "clearing " + cache);
  if (const std::string trouble = job.value("trouble", ""); !trouble.empty())
    throw Failure(pending, trouble);
  remote.show(job, [&] { print_line("cleared " + cache); });
}

void warm(Remote& remote, const std::string& cache) {
  const Json job = remote.run_job("warm", {{"cache", cache}}, "warming " + cache);
  remote.show(job, [&] {
    print_line(fmt::format("warmed {} of {} keys of {}",
                           as_count(job["done"].get<double>() - job["failed"].get<double>()),
                           as_count(job["total"]), cache));
  });
  if (!as_text(job.at("trouble")).empty()) throw Failure(failure, job["trouble"]);
}

void change(Remote& remote, const std::string& path, const Json& body, const std::string& done) {
  remote.show(remote.post(path, body), [&] { print_line(done); });
}

}  // namespace levee::cli
