#include "follow/mysql/session.hpp"

#include <optional>
#include <stdexcept>
#include <utility>

#include "follow/mysql/binlog.hpp"
#include "follow/mysql/gtid.hpp"
#include "follow/mysql/setup.hpp"

namespace levee::follow::mysql {
namespace {

struct Place {
  std::string file;
  std::uint64_t offset = 0;

  [[nodiscard]] Position position() const { return position_of(file, offset); }
};

class BinlogSession final : public Session {
 public:
  BinlogSession(const source::sql::Database& database, const source::Cancelled& late)
      : questions_(database.url(), database.timeout(), late),
        stream_(database.url(), database.timeout(), late) {
    const Connection::Obedience asking(questions_, late);
    const Connection::Obedience streaming(stream_, late);
    if (questions_.server() != stream_.server())
      throw std::runtime_error("the url leads to more than one server");
    require_none(server_needs(questions_, {}));
    const Place place = end_of_commits();
    // On MySQL that place may be past commits that queries do not see yet.
    if (!questions_.is_mariadb()) {
      skipped_ = GtidSet(questions_.execute("select @@global.gtid_owned").at(0).at(0)).members();
    }
    stream_.dump_binlog(place.file, place.offset);
    start_ = last_position_ = place.position();
    decoder_.emplace(start_, stream_.is_mariadb());
  }

  [[nodiscard]] Position start() const override { return start_; }

  std::string_view receive(const source::Cancelled& cancelled) override {
    const Connection::Obedience obedience(stream_, cancelled);
    return stream_.next_event();
  }

  void decode(std::string_view message, const Taps& taps, Backlog& backlog) override {
    decoder_->decode(message, taps, backlog);
  }

  void note_new_taps() override { decoder_->forget_layouts(); }

  source::sql::Connection& questions() override { return questions_; }

  Visibility visibility() override {
    if (questions_.is_mariadb()) return visible_up_to(end_of_commits().position());
    GtidSet executed(questions_.ask("select @@global.gtid_executed").at(0).at(0));
    std::erase_if(skipped_, [&](const Commit& commit) { return executed.contains(commit); });
    return [executed = std::move(executed)](const Commit& commit) {
      return executed.contains(commit);
    };
  }

  Heartbeat heartbeat(std::span<const Watch> watches) override {
    // A server may be made a replica at any time.
    if (should_recheck_()) {
      require_none(server_needs(questions_, watches));
      should_recheck_ = source::after(recheck_interval);
    }
    const Position position = end_of_commits().position();
    if (position < std::exchange(last_position_, position))
      throw std::runtime_error("the binlog has been reset");
    return {position, questions_.is_mariadb() ? visible_up_to(position) : visibility()};
  }

  std::vector<Inspection> inspect(std::span<const Watch> watches,
                                  std::span<const std::size_t> wanted) override {
    require_none(server_needs(questions_, watches));
    std::vector<Inspection> inspections;
    for (const std::size_t number : wanted) {
      inspections.emplace_back(tap_watch(questions_, number, watches[number])).in_doubt = skipped_;
    }
    return inspections;
  }

 private:
  static Visibility visible_up_to(Position position) {
    return [position](const Commit& commit) { return commit.number <= position; };
  }

  /// Past every commit that queries see. On MariaDB it is past no other.
  Place end_of_commits() {
    if (!questions_.is_mariadb()) {
      const std::vector<std::string> status = binlog_status(questions_);
      return {status[0], std::stoull(status[1])};
    }
    const auto rows = questions_.execute("show session status like 'binlog_snapshot_%'");
    return {rows.at(0).at(1), std::stoull(rows.at(1).at(1))};
  }

  Connection questions_;
  std::vector<Commit> skipped_;
  Position last_position_ = 0;
  static constexpr Duration recheck_interval{2000};
  source::Cancelled should_recheck_ = source::after(recheck_interval);

  Connection stream_;
  Position start_ = 0;
  std::optional<Decoder> decoder_;
};

std::unique_ptr<Session> connect(const source::sql::Database& database,
                                 const source::Cancelled& /*stopped*/,
                                 const source::Cancelled& late) {
  return std::make_unique<BinlogSession>(database, late);
}

}  // namespace

const Protocol protocol{connect, review};

}  // namespace levee::follow::mysql
