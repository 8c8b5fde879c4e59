#include "log/log.hpp"

#include <fmt/format.h>

#include "local/random.hpp"
#include "log/format.hpp"
#include "log/script.hpp"
#include "redis/advice.hpp"
#include "text/bytes.hpp"

namespace levee::log {
namespace {

const std::string& url_of(const SharedOptions& options) {
  return options.log.empty() ? options.url : options.log;
}
const char* setting_of(const SharedOptions& options) { return options.log.empty() ? "url" : "log"; }

SharedOptions on_the_primary(SharedOptions options) {
  options.read_from = ReadFrom::primary;
  return options;
}

}  // namespace

Log::Log(const SharedOptions& options)
    : asker_(url_of(options), on_the_primary(options), setting_of(options)),
      listener_(url_of(options), on_the_primary(options), setting_of(options)) {
  // In a cluster the braces put them all in one slot.
  for (const char* name : {"stream", "state", "members", "cleared", "tags", "fences"}) {
    keys_.push_back(fmt::format("{}:{{log}}:{}", options.name_space, name));
  }
  for (const char* name : {"reads", "charts", "pulses", "states"})
    boards_.push_back(fmt::format("{}:{{log}}:{}", options.name_space, name));
}

void Log::exchange(coherence::LogRequest request, Exchanged done) {
  static const redis::Script script{std::string(exchange_script)};
  // A snapshot may be megabytes.
  const Duration extra = request.epoch == 0 ? std::chrono::seconds(1) : Duration(0);
  std::vector<std::string> words{fmt::to_string(keys_.size())};
  words.insert(words.end(), keys_.begin(), keys_.end());
  add_arguments(std::move(request), local::random_number(), words);
  asker_.send(
      {.words = std::move(words), .key = keys_.front(), .script = &script, .blocks_for = extra},
      [this, done = std::move(done)](resp::Reply reply) {
        if (reply.is_error()) return done(std::nullopt, std::move(reply.text));
        std::optional<Answer> answer;
        try {
          answer = read_answer(std::move(reply));
        } catch (const text::Malformed& error) {
          return done(std::nullopt, error.what());
        }
        if (!answer->reply.has_joined || answer->replicas == 0)
          return done(std::move(answer->reply), "");
        // A replica that is promoted must know whom to wait for, so a member appends only after
        // this.
        constexpr Duration patience(500);
        asker_.send(
            {.words = {"WAIT", fmt::to_string(answer->replicas), fmt::to_string(patience.count())},
             .key = keys_.front(),
             .blocks_for = patience},
            [done, joined = std::move(answer->reply)](const resp::Reply&) { done(joined, ""); });
      });
}

void Log::append(const coherence::QuickAppend& append,
                 std::function<void(bool has_appended, std::string error)> done) {
  static const redis::Script script{std::string(append_script)};
  asker_.send({.words = {"2", keys_[0], keys_[2], fmt::to_string(append.member), append.server,
                         fmt::to_string(append.position), append.record},
               .key = keys_.front(),
               .script = &script},
              [done = std::move(done)](resp::Reply reply) {
                done(reply.integer == 1, reply.is_error() ? std::move(reply.text) : "");
              });
}

void Log::listen(coherence::Position position, std::function<void(std::optional<Records>)> done) {
  constexpr Duration patience(500);
  listener_.send(
      {.words = {"XREAD", "COUNT", "64", "BLOCK", fmt::to_string(patience.count()), "STREAMS",
                 keys_.front(), fmt::to_string(position)},
       .key = keys_.front(),
       .blocks_for = patience},
      [done = std::move(done)](resp::Reply reply) {
        std::optional<Records> records;
        try {
          if (reply.type == resp::Reply::Type::null) records.emplace();
          if (!reply.elements.empty() && reply.elements[0].elements.size() == 2)
            records = read_records(reply.elements[0].elements[1]);
        } catch (const text::Malformed&) {  // NOLINT(bugprone-empty-catch): an exchange will say so
        }
        done(std::move(records));
      });
}

void Log::post(Board board, std::string note, detail::Instant oldest_kept) {
  const std::string& key = boards_[static_cast<std::size_t>(board)];
  asker_.send(
      {.words = {"XADD", key, "MINID", fmt::to_string(std::max<detail::Instant>(oldest_kept, 0)),
                 "*", "r", std::move(note)},
       .key = key},
      nullptr);
}

void Log::read(Board board, const std::string& after, std::size_t most,
               std::function<void(const Posts&)> done) {
  const std::string& key = boards_[static_cast<std::size_t>(board)];
  asker_.send({.words = {"XRANGE", key, after.empty() ? "-" : "(" + after, "+", "COUNT",
                         fmt::to_string(most)},
               .key = key},
              [done = std::move(done)](resp::Reply reply) {
                Posts posts;
                for (resp::Reply& entry : reply.elements) {
                  if (entry.elements.size() == 2 && entry.elements[1].elements.size() == 2)
                    posts.emplace_back(std::move(entry.elements[0].text),
                                       std::move(entry.elements[1].elements[1].text));
                }
                done(posts);
              });
}

std::vector<std::string> Log::advice() { return redis::advise(asker_, true); }

void Log::close() {
  listener_.close();
  asker_.close();
}

}  // namespace levee::log
