#include "drills/levee_node.hpp"

#include <levee/levee.hpp>

#include "group/plain_client.hpp"

namespace levee::bench {
namespace {

using ItemCache = Cache<std::int64_t, std::string>;

class LibraryClient final : public Client {
 public:
  explicit LibraryClient(ItemCache cache) : cache_(std::move(cache)) {}

  std::vector<Answer> read(Keys keys) override {
    std::vector<Answer> answers;
    for (const Result<std::string>& result : cache_.get_many(keys)) {
      answers.push_back(result.failed()
                            ? Answer{.has_failed = true}
                            : Answer::of(result ? *result : std::string_view(), result.tier(),
                                         result.tier() == Tier::local, result.stale()));
    }
    return answers;
  }

  void invalidate(std::int64_t key) override { cache_.invalidate(key); }

 private:
  ItemCache cache_;
};

class LibraryNode final : public LeveeNode {
 public:
  explicit LibraryNode(const std::filesystem::path& file) : node_(Node::from_file(file)) {}

  std::unique_ptr<Client> connect() override { return std::make_unique<LibraryClient>(cache_); }

  Counts counts() override {
    const FilterStatus filter = cache_.health().filter.value_or(FilterStatus());
    return {cache_.size(), cache_.stats().loaded_keys, filter.bytes, filter.is_complete};
  }

 private:
  Node node_;
  ItemCache cache_ = node_.cache<std::int64_t>("item");
};

class ServerClient final : public Client {
 public:
  explicit ServerClient(std::uint16_t port) : client_(port) {}

  std::vector<Answer> read(Keys keys) override {
    // A plain GET could not tell a stale value.
    for (const std::int64_t key : keys) client_.queue({"LEVEE.GET", fmt::format("item:{}", key)});
    std::vector<Answer> answers;
    for (const resp::Reply& reply : client_.exchange())
      answers.push_back(reply.is_error() ? Answer{.has_failed = true} : answer_in(reply.elements));
    return answers;
  }

  void invalidate(std::int64_t key) override {
    client_.queue({"DEL", fmt::format("item:{}", key)});
    client_.exchange();
  }

 private:
  static Answer answer_in(const std::vector<resp::Reply>& map) {
    const std::string& name = map.at(3).text;
    const Tier tier = name == "local"    ? Tier::local
                      : name == "shared" ? Tier::shared
                                         : Tier::source;
    return Answer::of(map.at(1).text, tier, tier == Tier::local, map.at(7).integer != 0);
  }

  PlainClient client_;
};

class ServerNode final : public LeveeNode {
 public:
  explicit ServerNode(const std::filesystem::path& file)
      : process_({LEVEE_PROGRAM, "serve", file}),
        port_(
            static_cast<std::uint16_t>(std::stoi(process_.read_after("listening on 127.0.0.1:")))) {
  }
  ~ServerNode() override {
    process_.signal(SIGTERM);
    process_.wait();
  }

  std::unique_ptr<Client> connect() override { return std::make_unique<ServerClient>(port_); }

  Counts counts() override {
    PlainClient client(port_);
    client.queue({"INFO", "levee", "caches"});
    const std::string info = client.exchange().front().text;
    const auto number = [&](std::string_view line, std::string_view label) -> std::size_t {
      const std::size_t at = info.find(label, info.find(line));
      return at == std::string::npos ? 0 : std::stoul(info.substr(at + label.size()));
    };
    return {number("local_entries", ":"), number("source_keys", ":"),
            number("filter_item", "bytes="), number("filter_item", "complete=") == 1};
  }

 private:
  test::Process process_;
  std::uint16_t port_;
};

}  // namespace

std::unique_ptr<LeveeNode> LeveeNode::start(Way way, const Shop& shop, const Settings& settings) {
  std::string text = fmt::format(
      "[server]\nlisten = '127.0.0.1:0'\nthreads = 1\n{}\n[source.shop]\nurl = '{}'\n{}\n"
      "[cache.item]\nkey = 'item:{{id:int}}'\nsource = 'shop'\ntable = '{}'\n{}\n",
      settings.server, shop.url(), settings.source, settings.table, settings.cache);
  if (!settings.redis_url.empty()) text += fmt::format("[shared]\nurl = '{}'", settings.redis_url);
  test::TempDir folder;
  const std::filesystem::path file = folder.write("levee.toml", text);
  if (way == Way::library) return std::make_unique<LibraryNode>(file);
  return std::make_unique<ServerNode>(file);
}

}  // namespace levee::bench
