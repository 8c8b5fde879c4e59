#include "redis/client.hpp"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <thread>
#include <utility>

#include "local/threads.hpp"
#include "redis/loop.hpp"
#include "redis/router.hpp"
#include "redis/settings.hpp"
#include "redis/tls.hpp"

namespace levee::redis {

/// The thread has a share in it, so that a callback may destroy the client.
class Client::State {
 public:
  explicit State(Settings chosen) : settings(std::move(chosen)) {}

  const Settings settings;
  const std::unique_ptr<asio::ssl::context> tls = make_tls_context(settings);
  Loop loop;
  Router router{settings, loop, tls.get()};
  /// Set under the loop's lock.
  std::atomic<bool> is_closed{false};
  std::mutex joining;
  std::thread thread;
};

Client::Client(const std::string& url, const SharedOptions& options, const char* setting)
    : state_(std::make_shared<State>(Settings(url, options, setting))) {
  state_->loop.post([&router = state_->router] { router.start(); });
  try {
    state_->thread = local::start_thread("levee-redis", [state = state_] { state->loop.run(); });
  } catch (...) {
    state_->router.close();
    throw;
  }
}

Client::~Client() {
  close();
  if (state_->thread.joinable()) state_->thread.detach();
}

void Client::send(Request request, Done done) {
  if (!done) done = [](const resp::Reply&) {};
  Call call(std::move(request), std::move(done), state_->settings.timeout);
  const std::lock_guard lock(state_->loop.mutex());
  if (state_->is_closed) return;
  // Redis ignores it, and every later reply would go to the wrong caller.
  if (call.request.words.empty()) call.request.words.emplace_back();
  state_->router.route(std::move(call));
}

void Client::schedule(Duration delay, std::function<void()> task) {
  if (state_->is_closed) return;
  state_->loop.call_at(time_now() + std::min(delay, Duration(detail::never)),
                       [&is_closed = state_->is_closed, task = std::move(task)] {
                         if (!is_closed) task();
                       });
}

Mode Client::mode() const { return state_->settings.mode; }

const Settings& Client::settings() const { return state_->settings; }

std::vector<SlotRange> Client::primaries() const {
  const std::lock_guard lock(state_->loop.mutex());
  return state_->router.topology().primaries();
}

std::uint64_t Client::primaries_version() const { return state_->router.topology().version(); }

void Client::note(const Redirect& redirect) {
  state_->loop.post([&state = *state_, redirect] {
    if (!state.is_closed) state.router.topology().on_moved(redirect);
  });
}

const std::string& Client::setting() const { return state_->settings.setting_name; }

std::string Client::trouble() const {
  const std::lock_guard lock(state_->loop.mutex());
  return state_->router.trouble();
}

void Client::close() {
  State& state = *state_;
  if (const std::lock_guard lock(state.loop.mutex()); !state.is_closed.exchange(true)) {
    state.loop.post([&state] {
      state.router.close();
      state.loop.stop();
    });
  }
  if (state.loop.io().get_executor().running_in_this_thread()) return;
  const std::lock_guard lock(state.joining);
  if (state.thread.joinable()) state.thread.join();
}

}  // namespace levee::redis
