#include "follow/stream_feed.hpp"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>
#include <utility>

#include "local/threads.hpp"

namespace levee::follow {
namespace {

auto now() { return std::chrono::steady_clock::now(); }

/// Between two questions about what is visible. It doubles while they bring nothing.
constexpr Duration shortest_gap{1};

/// A live server sends something each second, however idle it is.
constexpr std::chrono::seconds longest_silence{10};

}  // namespace

/// A session, and the thread that reads its stream into a backlog.
class StreamFeed::Stream {
 public:
  explicit Stream(std::unique_ptr<Session> opened)
      : session(std::move(opened)),
        backlog(session->start()),
        reader_(local::start_thread("levee-stream", [this] { read(); })) {}
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  ~Stream() {
    is_ending_ = true;
    reader_.join();
  }

  std::unique_ptr<Session> session;

  std::mutex mutex;
  std::condition_variable has_news;
  std::condition_variable has_room;
  Backlog backlog;
  Taps taps;
  std::exception_ptr error;

  // These are the polling thread's own.
  std::size_t inspected = 0;
  Visibility is_visible = [](const Commit&) { return false; };
  Time next_heartbeat;
  Time next_question;
  /// Of the watches in trouble, since what mends one may leave no trace.
  Time next_inspection;
  Duration gap = shortest_gap;

 private:
  void read() {
    try {
      for (;;) {
        const source::Cancelled is_silent = source::after(longest_silence);
        const std::string_view message =
            session->receive([&] { return is_ending_ || is_silent(); });
        std::unique_lock lock(mutex);
        const bool had_changes = backlog.has_changes();
        session->decode(message, taps, backlog);
        if (had_changes != backlog.has_changes() || backlog.has_reached_a_heartbeat() ||
            backlog.is_full())
          has_news.notify_one();
        while (backlog.is_full() && !is_ending_) has_room.wait_for(lock, poll_interval);
        if (is_ending_) return;
      }
    } catch (...) {
      const std::lock_guard lock(mutex);
      error = std::current_exception();
      has_news.notify_one();
    }
  }

  std::atomic<bool> is_ending_{false};
  std::thread reader_;
};

StreamFeed::StreamFeed(const Protocol& protocol, source::sql::Database& database,
                       const Clock* clock, source::Cancelled stopped)
    : protocol_(protocol), database_(database), clock_(clock), stopped_(std::move(stopped)) {}

StreamFeed::~StreamFeed() = default;

void StreamFeed::watch(Watch watch, Duration max_staleness) {
  watches_.push_back(std::move(watch));
  heartbeat_interval_ = std::min(heartbeat_interval_, max_staleness / 10);
}

void StreamFeed::close() noexcept { stream_.reset(); }

Review StreamFeed::review(std::span<const Watch> watches) {
  return database_.inspect("follow", [&](source::sql::Connection& connection) {
    return protocol_.review(database_, connection, watches);
  });
}

News StreamFeed::poll() noexcept {
  if (!stream_ && now() < next_try_) {
    std::this_thread::sleep_for(poll_interval);
    return {.outage = outage_};
  }
  try {
    if (!stream_)
      stream_ = std::make_unique<Stream>(protocol_.connect(database_, stopped_, stopped_or_late()));
    News news = listen();
    if (news.complete_as_of) retry_pause_ = Duration(0);
    return news;
  } catch (const std::exception& error) {
    stream_.reset();
    retry_pause_ = std::clamp(2 * retry_pause_, Duration(50), Duration(1000));
    next_try_ = now() + retry_pause_;
    return {.outage = outage_ = error.what()};
  }
}

source::Cancelled StreamFeed::stopped_or_late(Duration extra) const {
  const Duration patience =
      std::min<Duration>(source::inspection_time(database_.timeout()), longest_silence);
  return [this, late = source::after(patience + extra)] { return stopped_() || late(); };
}

News StreamFeed::listen() {
  Stream& stream = *stream_;
  std::vector<std::size_t> to_inspect;
  const std::size_t first_new = stream.inspected;
  while (stream.inspected < watches_.size()) to_inspect.push_back(stream.inspected++);
  const bool should_ask = !to_inspect.empty() || await_news();

  const source::Cancelled should_stop = stopped_or_late();
  const source::sql::Connection::Obedience obedience(stream.session->questions(), should_stop);
  std::unique_lock lock(stream.mutex, std::defer_lock);
  if (now() >= stream.next_heartbeat) {
    stream.next_heartbeat = now() + heartbeat_interval_;
    const Instant asked = detail::read_clock(clock_);
    Session::Heartbeat heartbeat = stream.session->heartbeat(watches_);
    stream.is_visible = std::move(heartbeat.is_visible);
    to_inspect.insert(to_inspect.end(), heartbeat.reshaped.begin(), heartbeat.reshaped.end());
    lock.lock();
    stream.backlog.add_heartbeat(asked, heartbeat.position);
  } else {
    if (should_ask) stream.is_visible = stream.session->visibility();
    lock.lock();
  }
  News news = stream.backlog.publish(stream.is_visible);
  const bool is_stuck = stream.backlog.has_changes() && news.changes.empty();
  lock.unlock();
  stream.has_room.notify_one();
  if (should_ask) {
    stream.next_question = now() + stream.gap;
    stream.gap = is_stuck ? std::min(2 * stream.gap, poll_interval / 2) : shortest_gap;
  }

  for (const auto& [watch, changed] : news.changes.by_watch()) {
    if (changed.is_reshaped) to_inspect.push_back(watch);
  }
  if (!troubles_.empty() && now() >= stream.next_inspection) {
    for (const auto& [watch, trouble] : troubles_) to_inspect.push_back(watch);
  }
  if (!to_inspect.empty()) inspect(std::move(to_inspect), news);
  news.troubles = troubles_;
  news.first_new_watch = first_new;
  return news;
}

bool StreamFeed::await_news() {
  Stream& stream = *stream_;
  const Time limit = std::min(stream.next_heartbeat, now() + poll_interval);
  std::unique_lock lock(stream.mutex);
  for (;;) {
    if (stream.error) std::rethrow_exception(stream.error);
    const bool has_question = stream.backlog.has_changes() || stream.backlog.is_full();
    if (has_question && now() >= stream.next_question) return true;
    if (stream.backlog.has_reached_a_heartbeat() || now() >= limit) return false;
    stream.has_news.wait_until(lock, has_question ? std::min(limit, stream.next_question) : limit);
  }
}

// Until the new taps are in place, rows may be decoded by the wrong ones. Those that are visible by
// then are covered by reporting the whole table now, and the rest by doubting them.
void StreamFeed::inspect(std::vector<std::size_t> wanted, News& news) {
  Stream& stream = *stream_;
  std::ranges::sort(wanted);
  wanted.erase(std::ranges::unique(wanted).begin(), wanted.end());
  const source::Cancelled should_stop = stopped_or_late(Duration(20) * wanted.size());
  const source::sql::Connection::Obedience obedience(stream.session->questions(), should_stop);
  std::vector<Session::Inspection> inspections = stream.session->inspect(watches_, wanted);

  stream.next_inspection = now() + std::chrono::seconds(2);
  const std::lock_guard lock(stream.mutex);
  std::erase_if(stream.taps, [&](const auto& tap) {
    return std::ranges::binary_search(wanted, tap.second.watch);
  });
  stream.session->note_new_taps();
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    auto& [taps, in_doubt, trouble] = inspections[i];
    stream.taps.merge(taps);
    stream.backlog.doubt(wanted[i]);
    for (const Commit& commit : in_doubt) stream.backlog.expect(commit, wanted[i]);
    news.changes.add_whole(wanted[i]);
    troubles_.erase(wanted[i]);
    if (!trouble.empty()) troubles_.emplace(wanted[i], std::move(trouble));
  }
}

}  // namespace levee::follow
