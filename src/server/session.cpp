#include "server/session.hpp"

#include <fmt/format.h>

#include <utility>

#include "server/cache_commands.hpp"
#include "server/client_commands.hpp"
#include "server/invalidating.hpp"
#include "server/passing/passage.hpp"
#include "server/rights.hpp"

namespace levee::server {
namespace {

using Status = resp::RequestParser::Status;

/// A web page can make a browser send a request to this port, with commands in its body.
bool looks_like_http(std::span<const std::string_view> words) {
  return is_word(words[0], "post") || is_word(words[0], "host:") ||
         (words.size() == 3 && words[2].starts_with("HTTP/"));
}

}  // namespace

Session::Session(Context& context, Batch& batch, relay::Network* network, Client client,
                 Replies::Post post)
    : context_(context),
      batch_(batch),
      client_(std::move(client)),
      replies_(context.keyspace, std::move(post)) {
  client_.is_authenticated = !settings_->options.needs_login();
  if (network != nullptr)
    passage_ = std::make_shared<Passage>(context, client_, replies_, *network);
}

void Session::hang_up() {
  if (passage_) std::exchange(passage_, nullptr)->close();
}

bool Session::is_blocked() const noexcept { return passage_ && passage_->is_blocked(); }

void Session::run() {
  if (const Settings& current = *context_.settings; &current != settings_) [[unlikely]] {
    settings_ = &current;
    review_login(client_, current.options);
  }
  replies_.release();
  bool more = true;
  while (more && !client_.is_closing && !replies_.is_backed_up()) {
    if (client_.replay.empty()) {
      more = run_batch(input_);
    } else {
      run_batch(client_.replay);
      client_.replay.trim(0);
    }
  }
  is_held_up_ = more && !client_.is_closing;
  if (client_.is_closing) input_.consume(input_.size());
  replies_.start_loads();
}

std::size_t Session::buffered_bytes() const noexcept {
  return input_.capacity() + replies_.bytes() + client_.replay.capacity() +
         (client_.transaction ? client_.transaction->requests.capacity() : 0);
}

bool Session::run_batch(resp::Buffer& requests) {
  const Status status = parse_batch(requests.view());
  const detail::Instant now = context_.keyspace.now();
  detail::Tally& processed = context_.commands.at(detail::this_thread().index).all;
  for (const Request& request : batch_.requests) {
    if (replies_.is_backed_up()) [[unlikely]] {
      parser_.restart();
      return true;
    }
    requests.consume(request.length);
    processed.add();
    execute(request, now);
  }
  if (status == Status::invalid) {
    resp::Writer(replies_.tail(), client_.protocol).error("ERR Protocol error: " + parser_.error());
    client_.is_closing = true;
    has_refused_input_ = client_.is_authenticated;
  }
  return status == Status::complete;
}

Status Session::parse_batch(std::string_view requests) {
  constexpr std::size_t enough_keys = 256;
  batch_.requests.clear();
  batch_.arguments.clear();
  batch_.keys.clear();
  const resp::Limits& limits =
      client_.is_authenticated ? limits::request : limits::request_before_auth;
  const bool may_route = client_.is_authenticated && !client_.transaction &&
                         !(passage_ && passage_->takes_everything());

  while (true) {
    const std::size_t first = batch_.arguments.size();
    const auto [status, length] = parser_.parse(requests, limits, batch_.arguments);
    if (status != Status::complete) return status;
    const bool is_inline = resp::RequestParser::is_inline(requests);
    requests.remove_prefix(length);

    const auto words = std::span(batch_.arguments).subspan(first);
    const Command* command = words.empty() ? nullptr : find_command(words[0]);
    const bool is_http = is_inline && !words.empty() && looks_like_http(words);
    const std::size_t first_key = batch_.keys.size();
    const bool is_routed =
        may_route && command != nullptr && command->kind != Command::Kind::plain &&
        command->takes(words.size() - 1) && !is_http && route(*command, words.subspan(1));
    batch_.requests.push_back(
        {command, first, words.size(), first_key, length, is_routed, is_http});

    // Any other command may change how the next is read, and the parser holds one inline request.
    if (!is_routed || is_inline || batch_.keys.size() >= enough_keys) return status;
  }
}

[[gnu::always_inline]] inline bool Session::route(const Command& command,
                                                  std::span<const std::string_view> keys) {
  for (const engine::TextCache* allowed = nullptr; const std::string_view key : keys) {
    if (!batch_.keys.add(key)) return false;
    if (client_.user == nullptr) [[likely]] {
      continue;
    }
    const engine::TextCache* const cache = batch_.keys[batch_.keys.size() - 1].cache;
    if (std::exchange(allowed, cache) != cache &&
        !may(*client_.user, right_for(command), cache->name))
      return false;
  }
  return true;
}

void Session::execute(const Request& request, detail::Instant now) {
  if (!request.is_routed) [[unlikely]] {
    execute_plain(request);
  } else if (request.command->kind == Command::Kind::read) {
    read(request, now);
  } else {
    invalidate(request);
  }
}

void Session::execute_plain(const Request& request) {
  const auto words =
      std::span(batch_.arguments).subspan(request.first_argument, request.argument_count);
  if (request.is_http) client_.is_closing = true;
  if (request.is_http || words.empty()) return;

  const Call call{context_, client_, words, replies_.tail(), replies_};
  const Command* command = request.command;
  if (const std::string why = client_.user != nullptr ? refusal_of(call, command) : "";
      !why.empty()) {
    if (client_.transaction) client_.transaction->has_failed = true;
    return call.reply().error(why);
  }
  if (passage_ && client_.is_authenticated && passage_->run(call, command))
    return context_.commands.at(detail::this_thread().index).passed.add();
  if (command == nullptr || !command->takes(words.size() - 1)) {
    if (client_.transaction) client_.transaction->has_failed = true;
    // Redis goes on to quote the arguments, which may hold a password.
    command == nullptr ? call.reply().error(fmt::format(
                             "ERR unknown command '{}'{}", excerpt(words[0]),
                             passage_ ? ", or a form that Levee does not pass on to Redis" : ""))
                       : call.reply().error(fmt::format(
                             "ERR wrong number of arguments for '{}' command", command->name));
  } else if (!client_.is_authenticated && !command->runs_before_auth) {
    call.reply().error("NOAUTH Authentication required.");
  } else if (client_.transaction && !command->is_never_queued) {
    queue_command(call);
  } else if (command->kind == Command::Kind::plain) {
    command->run(call);
  } else {
    // Routing stopped at the key that has no cache.
    refuse_key(call, words[batch_.keys.size() - request.first_key]);
  }
}

void Session::read(const Request& request, detail::Instant now) {
  const ReadForm form = request.command->form;
  std::size_t index = request.first_key;
  const std::size_t end = index + request.argument_count - 1;
  resp::Buffer& buffer = replies_.tail();
  const std::size_t start = buffer.size();
  detail::Guard entry = batch_.keys.read(index, now);

  // Values go straight into the reply for as long as they are hits.
  if (form == ReadForm::get || form == ReadForm::mget) [[likely]] {
    resp::Writer out(buffer, client_.protocol);
    if (form == ReadForm::mget) out.array(end - index);
    while (entry && buffer.size() - start + value_bytes(entry) <= limits::reply_bytes) {
      write_value(out, entry);
      if (++index == end) return;
      entry = {};  // frees its hazard for the next
      entry = batch_.keys.read(index, now);
    }
  }

  ReadReply reply(form, client_.protocol, buffer.view().substr(start), end - index);
  buffer.truncate(start);
  replies_.defer(std::move(reply));
  replies_.supply(0, batch_.keys[index], std::move(entry));
  for (std::size_t next = index + 1; next < end; ++next) {
    replies_.supply(next - index, batch_.keys[next], batch_.keys.read(next, now));
  }
  replies_.release();
}

void Session::invalidate(const Request& request) {
  const std::size_t count = request.argument_count - 1;

  bool only_erases = client_.fences.empty();
  for (std::size_t i = 0; i < count; ++i)
    only_erases = only_erases && batch_.keys[request.first_key + i].cache->loader->only_erases();
  if (only_erases) {
    for (std::size_t i = 0; i < count; ++i) batch_.keys[request.first_key + i].erase();
    // Whether a key happened to be in memory is no business of the client's.
    resp::Writer(replies_.tail(), client_.protocol).integer(static_cast<std::int64_t>(count));
    return;
  }
  std::vector<Key> keys;
  keys.reserve(count);

  for (std::size_t i = 0; i < count; ++i)
    keys.push_back(batch_.keys[request.first_key + i].for_group());
  delete_keys({context_, client_, {}, replies_.tail(), replies_}, keys);
}

}  // namespace levee::server
